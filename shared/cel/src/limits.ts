/** Characters in an expression. */
export const MAX_EXPRESSION_LENGTH = 100_000;

/** Levels of nesting. Each link of a chain such as `a.b.c` or `a + b + c` is one, but `&&` and `||` are flat. */
export const MAX_DEPTH = 250;

/** Units of work in one evaluation. */
export const COST_LIMIT = 1_000_000;

/** Characters in a regular expression. */
export const MAX_PATTERN_LENGTH = 10_000;
