export { JmespathError, JmespathLimitError, JmespathSyntaxError, MissingKeyError } from './errors.ts';
export { Scope, type Environment } from './evaluation.ts';
export { compileExpression, type Expression } from './expression.ts';
export { functionSignatures } from './functions/builtins.ts';
export { parse as parseExpression } from './parser.ts';
export {
  MAX_EVALUATION_COST,
  MAX_EXPRESSION_DEPTH,
  MAX_EXPRESSION_LENGTH,
  MAX_REGEX_LENGTH,
  MAX_STRING_LENGTH,
  MAX_VALUE_DEPTH,
} from './limits.ts';
