import { isJsonObject, type Json } from '@reeve/json';
import { ValueError } from './errors.ts';
import type { Evaluator } from './evaluation.ts';
import type { NodeOf } from './syntax-tree.ts';
import { isTruthy, valuesOf } from './values.ts';

export interface Projection {
  subject: Evaluator;
  condition: Evaluator | undefined;
  body: Evaluator;
  stepsPerElement: number;
}

export function project({ subject, condition, body, stepsPerElement }: Projection): Evaluator {
  const source = condition === undefined ? subject : forgiving(subject);
  return (current, evaluation) => {
    const elements = source(current, evaluation);
    if (!Array.isArray(elements)) return null;
    evaluation.charge(elements.length * stepsPerElement);
    const results: Json[] = [];
    for (const element of elements) {
      if (condition !== undefined && !isTruthy(condition(element, evaluation))) continue;
      const result = body(element, evaluation);
      if (result !== undefined && result !== null) results.push(result);
    }
    return results;
  };
}

export function flatten(subject: Evaluator): Evaluator {
  const source = forgiving(subject);
  return (current, evaluation) => {
    const elements = source(current, evaluation);
    if (!Array.isArray(elements)) return null;
    evaluation.charge(elements.length);
    const flat: Json[] = [];
    for (const element of elements) {
      if (Array.isArray(element)) {
        evaluation.charge(element.length);
        for (const inner of element) flat.push(inner);
      } else {
        flat.push(element);
      }
    }
    return flat;
  };
}

export function memberValues(subject: Evaluator): Evaluator {
  const source = forgiving(subject);
  return (current, evaluation) => {
    const object = source(current, evaluation);
    return isJsonObject(object) ? valuesOf(object) : null;
  };
}

export function slice(subject: Evaluator, { start, stop, step = 1 }: NodeOf<'slice'>): Evaluator {
  return (current, evaluation) => {
    const elements = subject(current, evaluation);
    if (!Array.isArray(elements)) return null;
    if (step === 0) throw new ValueError('Invalid slice, step cannot be 0');
    const { length } = elements;
    const [low, high] = step > 0 ? [0, length] : [-1, length - 1];
    const clamp = (index: number): number => Math.min(high, Math.max(low, index < 0 ? index + length : index));
    const from = start === undefined ? (step > 0 ? low : high) : clamp(start);
    const to = stop === undefined ? (step > 0 ? high : low) : clamp(stop);
    const picked: Json[] = [];
    for (let index = from; step > 0 ? index < to : index > to; index += step) picked.push(elements[index] ?? null);
    return picked;
  };
}

/** Kyverno reads a failure left of `[]`, `[?` or `.*` as null, and policies lean on it: `keys(absent)[] || 'none'`. */
function forgiving(subject: Evaluator): Evaluator {
  return (current, evaluation) => {
    try {
      return subject(current, evaluation);
    } catch (error) {
      if (error instanceof ValueError && !evaluation.scopeFailed) return null;
      throw error;
    }
  };
}
