import type { CelValidation, NamedExpression } from '@reeve/api';
import { CelError } from '@reeve/cel';
import type { Expression } from './activation.ts';
import { allOf } from './conditions.ts';
import { isPolicyError, recovering, type Scope } from './scope.ts';

// Validations and conditions as the API server words them: for its own policies, and for a classic `validate.cel`.

const MAX_MESSAGE_BYTES = 5 * 1024;

function quotingErrors(source: string, scope: Scope): Expression<boolean> {
  const holds = scope.condition(source);
  return (activation) => {
    try {
      return holds(activation);
    } catch (error) {
      throw isPolicyError(error) ? new CelError(`expression '${source}' resulted in error: ${error.message}`) : error;
    }
  };
}

export function compileAdmissionConditions(
  list: readonly NamedExpression[] | undefined,
  scope: Scope,
): Expression<boolean> {
  return allOf((list ?? []).map(({ expression }, i) => quotingErrors(expression, scope.at(i, 'expression'))));
}

/** A `messageExpression` that fails, or gives anything but one line of fair length, yields to the fixed message. */
function compileMessage({ expression, message, messageExpression }: CelValidation, scope: Scope): Expression<string> {
  const fixed = message?.trim() || `failed expression: ${expression.trim()}`;
  if (!messageExpression) return () => fixed;
  const evaluate = scope.at('messageExpression').expression(messageExpression, 'string');
  return recovering(
    (activation) => {
      const value = evaluate(activation);
      const text = typeof value === 'string' ? value.trim() : '';
      return text === '' || text.includes('\n') || Buffer.byteLength(text) > MAX_MESSAGE_BYTES ? fixed : text;
    },
    () => fixed,
  );
}

/** Gives the message of the first validation that is false, and throws if one before it cannot be evaluated. */
export function compileViolation(
  list: readonly CelValidation[] | undefined,
  scope: Scope,
): Expression<string | undefined> {
  const validations = (list ?? []).map((validation, i) => ({
    holds: quotingErrors(validation.expression, scope.at(i, 'expression')),
    describe: compileMessage(validation, scope.at(i)),
  }));
  return (activation) => {
    for (const { holds, describe } of validations) if (!holds(activation)) return describe(activation);
    return undefined;
  };
}
