/** Characters in an expression. Generous, since policies splice whole certificates and documents into them. */
export const MAX_EXPRESSION_LENGTH = 1024 * 1024;

/** Operators and brackets stacked on one another. */
export const MAX_EXPRESSION_DEPTH = 256;

/** Steps in one evaluation. A step is one operator applied to one element, or eight characters handled. */
export const MAX_EVALUATION_COST = 10_000_000;

/** Characters in a string that a function builds. */
export const MAX_STRING_LENGTH = 8 * 1024 * 1024;

/** Levels in a value that is parsed, compared or written as text. */
export const MAX_VALUE_DEPTH = 512;

/** Characters in a regular expression. */
export const MAX_REGEX_LENGTH = 16 * 1024;
