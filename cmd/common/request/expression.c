/* A recursive-descent parser for expressions, conditions and limits. */
#include "common/request/expression.h"

#include "common/base/list.h"
#include "common/base/memory.h"
#include "common/base/values.h"
#include "format/name.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>

#define SPACES " \t\r\n"
#define AN_OPERAND "a selector or a number, as in cache.hits / (cache.hits + cache.misses)"

static const struct relation_word {
    const char *word;
    enum relation relation;
    bool strict;
} relations[] = {
    {"<", AT_MOST, true}, {"<=", AT_MOST}, {">", AT_LEAST, true},
    {">=", AT_LEAST},     {"==", EXACTLY}, {"!=", OTHER_THAN},
};

/* In an expression, a selector is added up over its labels with or without sum(). */
static const struct function {
    const char *name;
    enum node_type type;
} functions[] = {
    {"rate", NODE_RATE}, {"age", NODE_AGE}, {"sum", NODE_SELECTOR}, {"time_to", NODE_TIME_TO}};

/* Each function that parses returns NULL, or false, after it has set the error. */
struct expression_parser {
    struct ctr_pool *pool;
    struct ctr_error *error;
    const char *place; /* where the current word starts, in the text */
    const char *word;  /* a copy of it; empty at the end */
    const char *done;  /* where the word before it ended */
    struct expression_node **next_term;
    int depth;
    bool in_limit;
    bool in_call; /* only there does a comma end a word, so that 1,000 is one bad number */
};

static char *copy_text(struct ctr_pool *pool, const char *start, size_t length)
{
    char *copy = must(ctr_pool_copy(pool, start, length + 1));

    copy[length] = '\0';
    return copy;
}

static size_t word_length(const struct expression_parser *parser, const char *text)
{
    if (*text == '(' || *text == ')' || (*text == ',' && parser->in_call))
        return 1;
    if (*text && strchr("<>=!", text[0]) && text[1] == '=')
        return 2;
    if (*text && strchr("<>=", *text))
        return 1;
    size_t length =
        ctr_span_outside_braces(text, parser->in_call ? SPACES "()<>=," : SPACES "()<>=");

    /* A ! is part of a glob such as [!a], unless it starts a != . */
    return length && text[length - 1] == '!' && text[length] == '=' ? length - 1 : length;
}

static void advance(struct expression_parser *parser)
{
    parser->done = parser->place + strlen(parser->word);
    parser->place = parser->done + strspn(parser->done, SPACES);
    parser->word = copy_text(parser->pool, parser->place, word_length(parser, parser->place));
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

static bool is_word(const struct expression_parser *parser, const char *text, const char *word)
{
    return word_length(parser, text) == strlen(word) && !strncasecmp(text, word, strlen(word));
}

/* Whether the word that the text starts with is an operator, a relation, a bracket or the end. */
static bool is_punctuation(const struct expression_parser *parser, const char *text)
{
    return strchr("()<>=!,", *text) || (strchr("+-*/", *text) && word_length(parser, text) == 1) ||
           is_word(parser, text, "or");
}

/* Makes one word of the current one and those up to the next punctuation, as in 1.5 ms. */
static void join_words(struct expression_parser *parser)
{
    while (!is_punctuation(parser, peek(parser))) {
        const char *end = peek(parser) + word_length(parser, peek(parser));

        parser->word = copy_text(parser->pool, parser->place, end - parser->place);
    }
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

/* Such a glob would match nothing, and so count as 0 for ever. In brackets, anything is meant. */
static bool looks_like_regular_expression(const char *glob)
{
    if (*glob == '^' || !strncmp(glob, ".*", 2) ||
        (isdigit((unsigned char)*glob) && !strcmp(glob + 1, ".*")))
        return true;
    for (; *glob; glob++) {
        if (*glob == '[' && glob[1] && strchr(glob + 2, ']'))
            glob = strchr(glob + 2, ']');
        else if (*glob == '|' || !strcmp(glob, "$") || !strncmp(glob, "..", 2) ||
                 !strncmp(glob, ".+", 2) || !strncmp(glob, "\\d", 2))
            return true;
    }
    return false;
}

static struct expression_node *parse_term(struct expression_parser *parser, enum node_type type)
{
    struct expression_node *term = new_node(parser, (struct expression_node){type});
    struct ctr_selector *selector = &term->selector;
    struct ctr_error cause;

    if (!*parser->word || strchr("()<>=!/,", *parser->word) || !strcmp(parser->word, "+"))
        return expected(parser,
                        type == NODE_SELECTOR && !parser->in_limit ? AN_OPERAND : "a selector");
    /* A name may be written as its title is, with spaces, where no operator could be missing. */
    if (parser->in_limit)
        join_words(parser);
    if (ctr_selector_parse(parser->pool, parser->word, selector, &cause))
        return refuse(parser, "", cause.text);
    /* A limit that matches nothing is trouble anyway. */
    for (size_t i = 0; !parser->in_limit && i < selector->test_count; i++)
        if (selector->tests[i].is_glob && looks_like_regular_expression(selector->tests[i].value))
            return refuse(parser, "",
                          "~ takes a glob, such as \"5*\" or \"[45]??\", not a regular expression");
    term->text = parser->word;
    *parser->next_term = term;
    parser->next_term = &term->next_term;
    advance(parser);
    return term;
}

static const struct expression_node *parse_sum(struct expression_parser *parser);
static const struct expression_node *parse_operand(struct expression_parser *parser);
static struct expression_node *parse_call(struct expression_parser *parser);

static bool is_at_call(const struct expression_parser *parser)
{
    return isalpha((unsigned char)*parser->word) && *peek(parser) == '(';
}

static struct expression_node *parse_past(struct expression_parser *parser)
{
    struct expression_node *term =
        is_at_call(parser) ? parse_call(parser) : parse_term(parser, NODE_SELECTOR);
    struct ctr_error cause;
    struct amount distance;

    if (!term)
        return NULL;
    if (term->ago || term->type == NODE_TIME_TO)
        return refuse(parser, "", "past() takes a selector, or its rate() or age()");
    if (!take(parser, ","))
        return expected(parser, "a comma and a duration, as in past(http.requests, 1d)");
    join_words(parser);
    if (parse_amount(parser->word, &distance, &cause) || distance.unit != AMOUNT_TIME ||
        distance.sign || !distance.whole)
        return expected(parser, "how long before, with its unit, such as 1h, 1d or 1w");
    term->ago = (int64_t)distance.whole;
    advance(parser);
    return term;
}

static struct expression_node *parse_arguments(struct expression_parser *parser,
                                               enum node_type type)
{
    struct expression_node *term = parse_term(parser, type);

    if (!term || type != NODE_TIME_TO)
        return term;
    if (!take(parser, ","))
        return expected(parser, "a comma and a level, as in time_to(disk.free_bytes, 0)");
    term->right = parse_sum(parser);
    return term->right ? term : NULL;
}

static struct expression_node *parse_call(struct expression_parser *parser)
{
    const char *start = parser->place;
    bool was_in_call = parser->in_call, is_past = !strcasecmp(parser->word, "past");
    size_t index = 0;

    while (index < LENGTH(functions) && strcasecmp(parser->word, functions[index].name) != 0)
        index++;
    if (index == LENGTH(functions) && !is_past)
        return refuse(parser, "", "the functions are rate(), age(), sum(), past() and time_to()");
    if (parser->depth == DEEPEST_EXPRESSION)
        return refuse(parser, "", "nested more than 32 deep");
    parser->depth++;
    parser->in_call = true;
    advance(parser);
    advance(parser);
    struct expression_node *term =
        is_past ? parse_past(parser) : parse_arguments(parser, functions[index].type);

    parser->depth--;
    parser->in_call = was_in_call;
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

    join_words(parser);
    if (parse_amount(parser->word, &amount, &cause))
        return refuse(parser, "", cause.text);
    if (amount.sign && amount.unit == AMOUNT_PERCENT)
        return refuse(parser, "",
                      "a signed percentage is a change, which ctr-diff checks: here write a plain "
                      "one, such as 5%");
    static const enum node_type types[] = {
        [AMOUNT_PLAIN] = NODE_NUMBER,
        [AMOUNT_PERCENT] = NODE_NUMBER,
        [AMOUNT_TIME] = NODE_DURATION,
        [AMOUNT_SIZE] = NODE_SIZE,
    };
    struct expression_node node = {types[amount.unit]};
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
    if (is_at_call(parser))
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

static bool take_relation(struct expression_parser *parser, enum relation *relation, bool *strict)
{
    for (size_t i = 0; i < LENGTH(relations); i++) {
        if (take(parser, relations[i].word)) {
            *relation = relations[i].relation;
            *strict = relations[i].strict;
            return true;
        }
    }
    expected(parser,
             parser->in_limit
                 ? "one of < <= > >= ==, as in alloc.* <= +5%"
                 : "one of < <= > >= == !=, as in queue.length < 100, or + - * / between spaces");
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
        !take_relation(&parser, &condition->relation, &condition->strict) ||
        !parse_side(&parser, &condition->right))
        return -EINVAL;
    condition->text = copy_text(pool, start, parser.done - start);
    return finish_parser(&parser, condition->left.terms || condition->right.terms);
}

static bool take_bound(struct expression_parser *parser, struct limit *limit, struct amount *bound)
{
    struct ctr_error cause;

    join_words(parser);
    if (parse_amount(parser->word, bound, &cause))
        return refuse(parser, "", cause.text);
    if (bound->unit == AMOUNT_PERCENT && !bound->sign)
        return refuse(parser, "", "a percentage is of the change, and needs its sign: + or -");
    if (bound->unit == AMOUNT_PLAIN && strchr(parser->word, '.'))
        limit->has_decimals = true;
    advance(parser);
    return true;
}

static bool take_floor(struct expression_parser *parser, struct limit *limit)
{
    if (!is_word(parser, parser->place, "or"))
        return true;
    advance(parser);
    if (!take_bound(parser, limit, &limit->floor))
        return false;
    if (limit->relation != EXACTLY && limit->bound.unit == AMOUNT_PERCENT && limit->floor.sign &&
        limit->floor.unit != AMOUNT_PERCENT)
        return true;
    return refuse(parser, "", "'or' joins a percentage and a signed amount, as in <= +5% or +100");
}

static bool take_limit_parts(struct expression_parser *parser, struct limit *limit)
{
    limit->on_total = is_word(parser, parser->place, "sum") && *peek(parser) == '(';
    const struct expression_node *term =
        limit->on_total ? parse_call(parser) : parse_term(parser, NODE_SELECTOR);

    if (!term)
        return false;
    limit->selector = term->selector;
    if (*parser->word && strchr("+-*/(", *parser->word))
        return refuse(parser, "",
                      "a limit is on a selector or its sum(); ctr-check does arithmetic");
    if (!strcmp(parser->word, "!="))
        return expected(parser, "one of < <= > >= ==, since != is no limit");
    if (!take_relation(parser, &limit->relation, &limit->strict) ||
        !take_bound(parser, limit, &limit->bound) || !take_floor(parser, limit))
        return false;
    limit->on_change = limit->bound.sign != 0;
    return !*parser->word || expected(parser, "the end: a limit has one selector and one bound");
}

int parse_limit(struct ctr_pool *pool, const char *text, struct limit *limit,
                struct ctr_error *error)
{
    struct expression_parser parser;
    struct expression_node *terms;
    int result = start_parser(&parser, pool, text, error);

    if (result)
        return result;
    const char *start = parser.place;

    parser.in_limit = true;
    parser.next_term = &terms;
    *limit = (struct limit){.place = ""};
    if (!take_limit_parts(&parser, limit))
        return -EINVAL;
    limit->text = copy_text(pool, start, parser.done - start);
    return 0;
}
