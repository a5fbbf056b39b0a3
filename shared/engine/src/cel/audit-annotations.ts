import type { AuditAnnotation } from '@reeve/api';
import { CelError, typeNameOf } from '@reeve/cel';
import type { Verdict } from '../rule.ts';
import type { Activation, Expression } from './activation.ts';
import { isPolicyError, type Scope } from './scope.ts';

type Properties = Verdict['properties'];

/** An annotation that is null or empty is left out. */
export function compileAuditAnnotations(
  list: readonly AuditAnnotation[] | undefined,
  scope: Scope,
): Expression<Properties> {
  if (!list?.length) return () => undefined;
  const annotations = list.map(({ key, valueExpression }, i) => {
    const evaluate = scope
      .at('auditAnnotations', i, 'valueExpression')
      .expression(valueExpression, ['string', 'null_type']);
    return (activation: Activation): [string, string][] => {
      try {
        const value = evaluate(activation) ?? '';
        if (typeof value !== 'string') throw new CelError(`it gave a ${typeNameOf(value)}, not a string`);
        return value === '' ? [] : [[key, value]];
      } catch (error) {
        throw isPolicyError(error)
          ? new CelError(`failed to evaluate auditAnnotation '${key}': ${error.message}`)
          : error;
      }
    };
  });
  return (activation) => Object.fromEntries(annotations.flatMap((annotation) => annotation(activation)));
}
