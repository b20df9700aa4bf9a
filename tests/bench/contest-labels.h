/*
 * The label values by which every contestant looks its counter up. contest-labels.rs has its own.
 */
#pragma once

enum { METHODS = 4, CODES = 2500 };

#ifdef __cplusplus
extern "C" {
#endif
extern const char *const contest_methods[METHODS];
extern char contest_codes[CODES][8];
#ifdef __cplusplus
}
#endif

/*
 * With a method, these go round 16 combinations in turn, or round all 10,000 in a scattered order.
 */
#define METHOD(turn) contest_methods[(turn) & (METHODS - 1)]
#define FEW_CODE(turn) contest_codes[(turn) >> 2 & 3]
#define ANY_CODE(turn) contest_codes[(uint64_t)((turn) >> 2) * 1543 % CODES]
