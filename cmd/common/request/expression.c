/* A recursive-descent parser for expressions and conditions. */
#include "common/request/expression.h"

#include "common/base/memory.h"
#include "common/request/amount.h"
#include "format/name.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>

#define SPACES " \t\r\n"
#define AN_OPERAND "a selector or a number, as in cache.hits / (cache.hits + cache.misses)"

static const char *const comparisons[] = {
    [LESS] = "<",   [LESS_OR_EQUAL] = "<=", [GREATER] = ">", [GREATER_OR_EQUAL] = ">=",
    [EQUAL] = "==", [NOT_EQUAL] = "!=",
};

/* Each function that parses returns NULL after it has set the error. */
struct expression_parser {
    struct ctr_pool *pool;
    struct ctr_error *error;
    const char *place; /* where the current word starts, in the text */
    const char *word;  /* a copy of it; empty at the end */
    const char *done;  /* where the word before it ended */
    struct expression_node **next_term;
    int depth;
};

static char *copy_text(struct ctr_pool *pool, const char *start, size_t length)
{
    char *copy = must(ctr_pool_copy(pool, start, length + 1));

    copy[length] = '\0';
    return copy;
}

static size_t word_length(const char *text)
{
    if (*text == '(' || *text == ')')
        return 1;
    if (*text && strchr("<>=!", text[0]) && text[1] == '=')
        return 2;
    if (*text && strchr("<>=", *text))
        return 1;
    size_t length = ctr_span_outside_braces(text, SPACES "()<>=");

    /* A ! is part of a glob such as [!a], unless it starts a != . */
    return length && text[length - 1] == '!' && text[length] == '=' ? length - 1 : length;
}

static void advance(struct expression_parser *parser)
{
    parser->done = parser->place + strlen(parser->word);
    parser->place = parser->done + strspn(parser->done, SPACES);
    parser->word = copy_text(parser->pool, parser->place, word_length(parser->place));
}

static bool take(struct expression_parser *parser, const char *word)
{
    if (strcmp(parser->word, word) != 0)
        return false;
    advance(parser);
    return true;
}

/* The first byte of the word after the current one. */
static const char *peek(const struct expression_parser *parser)
{
    const char *end = parser->place + strlen(parser->word);

    return end + strspn(end, SPACES);
}

static void *refuse(const struct expression_parser *parser, const char *start, const char *cause)
{
    if (*parser->place)
        ctr_error_format(parser->error, "at '%.30s': %s%s", parser->place, start, cause);
    else
        ctr_error_format(parser->error, "at the end: %s%s", start, cause);
    return NULL;
}

static void *expected(const struct expression_parser *parser, const char *what)
{
    return refuse(parser, "expected ", what);
}

static struct expression_node *new_node(struct expression_parser *parser,
                                        struct expression_node node)
{
    return must(ctr_pool_copy(parser->pool, &node, sizeof(node)));
}

/* Such a glob would match nothing, and so count as 0 for ever. */
static bool looks_like_regular_expression(const char *glob)
{
    size_t length = strlen(glob);

    return strchr(glob, '|') || strstr(glob, "..") || strstr(glob, ".+") || strstr(glob, "\\d") ||
           !strncmp(glob, ".*", 2) || *glob == '^' || (length && glob[length - 1] == '$') ||
           (length == 3 && isdigit((unsigned char)*glob) && !strcmp(glob + 1, ".*"));
}

static struct expression_node *parse_term(struct expression_parser *parser, enum node_type type)
{
    struct expression_node *term = new_node(parser, (struct expression_node){type});
    struct ctr_selector *selector = &term->selector;
    struct ctr_error cause;

    if (!*parser->word || strchr("()<>=!/", *parser->word) || !strcmp(parser->word, "+"))
        return expected(parser, type == NODE_SELECTOR ? AN_OPERAND : "a selector");
    if (ctr_selector_parse(parser->pool, parser->word, selector, &cause))
        return refuse(parser, "", cause.text);
    for (size_t i = 0; i < selector->test_count; i++)
        if (selector->tests[i].is_glob && looks_like_regular_expression(selector->tests[i].value))
            return refuse(parser, "",
                          "~ takes a glob, such as \"5*\" or \"[45]??\", not a regular expression");
    term->text = parser->word;
    *parser->next_term = term;
    parser->next_term = &term->next_term;
    advance(parser);
    return term;
}

static const struct expression_node *parse_call(struct expression_parser *parser)
{
    const char *start = parser->place;
    bool is_rate = !strcasecmp(parser->word, "rate");

    if (!is_rate && strcasecmp(parser->word, "age") != 0)
        return refuse(parser, "", "the functions are rate(SELECTOR) and age(SELECTOR)");
    advance(parser);
    advance(parser);
    struct expression_node *term = parse_term(parser, is_rate ? NODE_RATE : NODE_AGE);

    if (!term)
        return NULL;
    if (!take(parser, ")"))
        return expected(parser, "), since a function takes one selector, as in rate(a) / rate(b)");
    term->text = copy_text(parser->pool, start, parser->done - start);
    return term;
}

/* 5M and 1,000 are bad numbers, but 5xx.errors and 404{} are names. */
static bool looks_like_number(const char *word)
{
    const char *dot = strrchr(word, '.');

    word += strspn(word, "+-");
    if (*word == '.')
        word++;
    return isdigit((unsigned char)*word) && !strpbrk(word, "{*?[_") &&
           (!dot || !isalpha((unsigned char)dot[1]));
}

static const struct expression_node *parse_number(struct expression_parser *parser)
{
    struct ctr_error cause;
    struct amount amount;

    if (parse_amount(parser->word, &amount, &cause))
        return refuse(parser, "", cause.text);
    if (amount.sign && amount.unit == AMOUNT_PERCENT)
        return refuse(parser, "",
                      "a signed percentage is a change, which ctr-diff checks: here write a plain "
                      "one, such as 5%");
    struct expression_node node = {amount.unit == AMOUNT_TIME ? NODE_DURATION : NODE_NUMBER};
    long double divisor = amount.unit == AMOUNT_PERCENT ? 100.0L * CTR_BILLION : CTR_BILLION;

    /* One division gives just what a ratio of counts gives, so that 1 / 100 == 1% holds. */
    if (amount.billionths || amount.unit == AMOUNT_PERCENT)
        node.number = ((long double)amount.whole * CTR_BILLION + amount.billionths) / divisor;
    else
        node.number = (long double)amount.whole;
    if (amount.sign < 0)
        node.number = -node.number;
    advance(parser);
    return new_node(parser, node);
}

static const struct expression_node *parse_sum(struct expression_parser *parser);
static const struct expression_node *parse_operand(struct expression_parser *parser);

static const struct expression_node *parse_nested(struct expression_parser *parser)
{
    const struct expression_node *inner;

    if (take(parser, "-")) {
        const struct expression_node *sign =
            new_node(parser, (struct expression_node){NODE_NUMBER, -1});

        inner = parse_operand(parser);
        if (!inner)
            return NULL;
        return new_node(parser,
                        (struct expression_node){NODE_MULTIPLY, .left = sign, .right = inner});
    }
    advance(parser);
    inner = parse_sum(parser);
    if (inner && !take(parser, ")"))
        return expected(parser, "), or one of + - * / with a space on either side");
    return inner;
}

static const struct expression_node *parse_operand(struct expression_parser *parser)
{
    if (!strcmp(parser->word, "(") || !strcmp(parser->word, "-")) {
        if (parser->depth == DEEPEST_EXPRESSION)
            return refuse(parser, "", "nested more than 32 deep");
        parser->depth++;
        const struct expression_node *nested = parse_nested(parser);

        parser->depth--;
        return nested;
    }
    if (looks_like_number(parser->word))
        return parse_number(parser);
    /* Folding a name would drop the sign in silence. */
    if (strspn(parser->word, "+-") && parser->word[1])
        return refuse(parser, "", "an operator needs a space on either side, as in a - b");
    if (isalpha((unsigned char)*parser->word) && *peek(parser) == '(')
        return parse_call(parser);
    return parse_term(parser, NODE_SELECTOR);
}

/* Operators of one precedence, and what stands between them. */
struct operator_level {
    const char *words[2];
    enum node_type types[2];
    const struct expression_node *(*parse_between)(struct expression_parser *parser);
};

static const struct expression_node *parse_chain(struct expression_parser *parser,
                                                 const struct operator_level *level)
{
    const struct expression_node *chain = level->parse_between(parser);

    while (chain) {
        struct expression_node node = {.left = chain};

        if (take(parser, level->words[0]))
            node.type = level->types[0];
        else if (take(parser, level->words[1]))
            node.type = level->types[1];
        else
            break;
        node.right = level->parse_between(parser);
        chain = node.right ? new_node(parser, node) : NULL;
    }
    return chain;
}

static const struct expression_node *parse_product(struct expression_parser *parser)
{
    static const struct operator_level level = {
        {"*", "/"}, {NODE_MULTIPLY, NODE_DIVIDE}, parse_operand};

    return parse_chain(parser, &level);
}

static const struct expression_node *parse_sum(struct expression_parser *parser)
{
    static const struct operator_level level = {
        {"+", "-"}, {NODE_ADD, NODE_SUBTRACT}, parse_product};

    return parse_chain(parser, &level);
}

static bool parse_side(struct expression_parser *parser, struct expression *expression)
{
    const char *start = parser->place;

    parser->next_term = &expression->terms;
    expression->root = parse_sum(parser);
    if (expression->root)
        expression->text = copy_text(parser->pool, start, parser->done - start);
    return expression->root != NULL;
}

static int start_parser(struct expression_parser *parser, struct ctr_pool *pool, const char *text,
                        struct ctr_error *error)
{
    if (strnlen(text, LONGEST_EXPRESSION + 1) > LONGEST_EXPRESSION)
        return ctr_fail(error, E2BIG, "longer than %d bytes", LONGEST_EXPRESSION);
    *parser = (struct expression_parser){pool, error, text, ""};
    advance(parser);
    return 0;
}

static int finish_parser(struct expression_parser *parser, bool has_terms)
{
    if (*parser->word) {
        expected(parser, "one of + - * / with a space on either side, or the end");
        return -EINVAL;
    }
    return has_terms ? 0 : ctr_fail(parser->error, EINVAL, "names no series, such as cache.hits");
}

int parse_expression(struct ctr_pool *pool, const char *text, struct expression *expression,
                     struct ctr_error *error)
{
    struct expression_parser parser;
    char name[CTR_MAX_NAME + 1];
    int result = start_parser(&parser, pool, text, error);

    if (result)
        return result;
    *expression = (struct expression){0};
    if (peek(&parser)[0] == '=' && peek(&parser)[1] != '=') {
        if (strpbrk(parser.word, "{*?[:") || !ctr_fold_name(name, NULL, parser.word, NULL)) {
            expected(&parser, "a plain name before the =, as in errors = a / b");
            return -EINVAL;
        }
        expression->name = must((char *)ctr_pool_text(pool, name));
        advance(&parser);
        advance(&parser);
    }
    if (!parse_side(&parser, expression))
        return -EINVAL;
    return finish_parser(&parser, expression->terms != NULL);
}

static bool take_comparison(struct expression_parser *parser, enum relation_operator *comparison)
{
    for (*comparison = LESS; *comparison <= NOT_EQUAL; ++*comparison)
        if (take(parser, comparisons[*comparison]))
            return true;
    expected(parser, "one of < <= > >= == !=, as in queue.length < 100, or + - * / between spaces");
    return false;
}

int parse_condition(struct ctr_pool *pool, const char *text, struct condition *condition,
                    struct ctr_error *error)
{
    struct expression_parser parser;
    int result = start_parser(&parser, pool, text, error);

    if (result)
        return result;
    const char *start = parser.place;

    *condition = (struct condition){0};
    if (!parse_side(&parser, &condition->left) ||
        !take_comparison(&parser, &condition->comparison) ||
        !parse_side(&parser, &condition->right))
        return -EINVAL;
    condition->text = copy_text(pool, start, parser.done - start);
    return finish_parser(&parser, condition->left.terms || condition->right.terms);
}
