/** Characters in an expression. */
export const MAX_EXPRESSION_LENGTH = 100_000;

/** Levels of nesting. Each link of a chain such as `a.b.c` or `a + b + c` is one, but `&&` and `||` are flat. */
export const MAX_DEPTH = 250;

/** Units of work in one evaluation of an expression. */
export const COST_LIMIT = 1_000_000;

/** Units of work in all the expressions that one policy evaluates for one object. */
export const TOTAL_COST_LIMIT = 10_000_000;

/** Units of work in compiling. What a program keeps of its constants is thereby in proportion to its text. */
export const foldingLimit = (source: string): number => 1000 + 4 * source.length;

/** Characters in a regular expression. */
export const MAX_PATTERN_LENGTH = 10_000;
