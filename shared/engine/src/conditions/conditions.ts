import type { Condition, Conditions } from '@reeve/api';
import type { Evaluator } from '../evaluation/frame.ts';
import type { Site } from '../evaluation/site.ts';
import { compileValue, mapTemplate } from '../variables/template.ts';
import { OPERATORS } from './operators.ts';

/** When conditions fail, `message` holds the messages of those that decided it. */
export type Verdict = { holds: boolean; message: string };

const HOLDS: Verdict = { holds: true, message: '' };

function compileList(conditions: Condition[], site: Site): { test: Evaluator<boolean>; failure: Verdict }[] {
  return conditions.map(({ key = null, operator, value = null, message = '' }, i) => {
    const keyOf = compileValue(key, site.at(i, 'key')).render;
    const testOf = mapTemplate(compileValue(value, site.at(i, 'value')), OPERATORS[operator]);
    return {
      test(frame) {
        const left = keyOf(frame);
        return testOf(frame)(left);
      },
      failure: { holds: false, message },
    };
  });
}

/** `any` is evaluated before `all`, and each stops as soon as its answer is known. */
export function compileConditions(conditions: Conditions, site: Site): Evaluator<Verdict> {
  const isList = Array.isArray(conditions);
  const any = isList || !conditions.any ? undefined : compileList(conditions.any, site.at('any'));
  const all = isList ? compileList(conditions, site) : compileList(conditions.all ?? [], site.at('all'));
  const messages = (any ?? []).map(({ failure }) => failure.message);
  return (frame) => {
    const anyHolds = any?.some(({ test }) => test(frame)) ?? true;
    const failure = all.find(({ test }) => !test(frame))?.failure;
    if (anyHolds) return failure ?? HOLDS;
    return { holds: false, message: [...messages, failure?.message].filter(Boolean).join('; ') };
  };
}
