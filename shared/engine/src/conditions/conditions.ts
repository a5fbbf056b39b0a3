import type { Condition, Conditions } from '@reeve/api';
import type { Evaluator } from '../evaluation/frame.ts';
import type { Site } from '../evaluation/site.ts';
import { compileValue, mapTemplate } from '../variables/template.ts';
import { OPERATORS } from './operators.ts';

/** `message` holds the messages of the conditions that decided it, whichever way. */
export type Verdict = { holds: boolean; message: string };

type Compiled = { test: Evaluator<boolean>; message: string };

function compileList(conditions: Condition[], site: Site): Compiled[] {
  return conditions.map(({ key = null, operator, value = null, message = '' }, i) => {
    const keyOf = compileValue(key, site.at(i, 'key')).render;
    const testOf = mapTemplate(compileValue(value, site.at(i, 'value')), OPERATORS[operator]);
    return {
      test(frame) {
        const left = keyOf(frame);
        return testOf(frame)(left);
      },
      message,
    };
  });
}

function verdictOf(holds: boolean, deciding: Compiled[], separator = '; '): Verdict {
  return { holds, message: deciding.flatMap(({ message }) => message || []).join(separator) };
}

/** `any` is evaluated before `all`, and each stops as soon as its answer is known. */
export function compileConditions(conditions: Conditions, site: Site): Evaluator<Verdict> {
  const isList = Array.isArray(conditions);
  const any = isList || !conditions.any ? undefined : compileList(conditions.any, site.at('any'));
  const all = isList ? compileList(conditions, site) : compileList(conditions.all ?? [], site.at('all'));
  const successes = any?.map((one) => verdictOf(true, [one, ...all])) ?? [verdictOf(true, all, isList ? ';' : '; ')];
  return (frame) => {
    const held = any?.findIndex(({ test }) => test(frame)) ?? 0;
    const failed = all.find(({ test }) => !test(frame));
    const success = failed ? undefined : successes[held];
    return (
      success ?? verdictOf(false, [...(any?.slice(0, held < 0 ? undefined : held) ?? []), ...(failed ? [failed] : [])])
    );
  };
}
