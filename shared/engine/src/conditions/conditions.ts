import type { Condition, Conditions } from '@reeve/api';
import type { Evaluator } from '../evaluation/frame.ts';
import type { Site } from '../evaluation/site.ts';
import { compileValue, mapTemplate } from '../variables/template.ts';
import { OPERATORS } from './operators.ts';

/** `message` holds the messages of the conditions that decided it, whichever way. */
export type Decision = { holds: boolean; message: string };

export const UNMET: Decision = { holds: false, message: '' };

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

/** `any` is absent unless it is written. A bare list is `all`. */
function partsOf(conditions: Conditions): { any?: Condition[] | undefined; all: Condition[] } {
  return Array.isArray(conditions) ? { all: conditions } : { any: conditions.any, all: conditions.all ?? [] };
}

export function listConditions(conditions: Conditions): Condition[] {
  const { any = [], all } = partsOf(conditions);
  return [...any, ...all];
}

function joinMessages(deciding: { message?: string | undefined }[], separator = '; '): string {
  return deciding.flatMap(({ message }) => message || []).join(separator);
}

/** The message for each way in which the conditions can hold: one for each of `any`, or else one in all. */
export function messagesWhenHeld(conditions: Conditions): string[] {
  const { any, all } = partsOf(conditions);
  return any?.map((one) => joinMessages([one, ...all])) ?? [joinMessages(all, Array.isArray(conditions) ? ';' : '; ')];
}

/** `any` is evaluated before `all`, and each stops as soon as its answer is known. */
export function compileConditions(conditions: Conditions, site: Site): Evaluator<Decision> {
  const parts = partsOf(conditions);
  const any = parts.any && compileList(parts.any, site.at('any'));
  const all = compileList(parts.all, Array.isArray(conditions) ? site : site.at('all'));
  const successes = messagesWhenHeld(conditions).map((message) => ({ holds: true, message }));
  const hasMessages = listConditions(conditions).some(({ message }) => message);
  return (frame) => {
    const held = any?.findIndex(({ test }) => test(frame)) ?? 0;
    const failed = all.find(({ test }) => !test(frame));
    const success = failed ? undefined : successes[held];
    if (success || !hasMessages) return success ?? UNMET;
    const passedOver = any?.slice(0, held < 0 ? undefined : held) ?? [];
    return { holds: false, message: joinMessages(failed ? [...passedOver, failed] : passedOver) };
  };
}
