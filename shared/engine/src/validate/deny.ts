import type { Conditions } from '@reeve/api';
import { compileConditions, messagesWhenHeld } from '../conditions/conditions.ts';
import type { Evaluator, Frame } from '../evaluation/frame.ts';
import type { Verdict } from '../rule.ts';
import { faultOf, type Assertion, type Standing } from './assertion.ts';
import { compileWording } from './wording.ts';

const NOT_TEXT = "the produced message didn't resolve to a string, check your policy definition.";

/** `reasons` are the messages of the conditions that held, which follow the rule's own and may hold variables too. */
function compileDenial(reasons: string, { ruleName, message, site, messageSite }: Standing): Evaluator<string> {
  const text = message && reasons ? `${message}; ${reasons}` : message || reasons;
  if (text === '') return () => `validation error: rule ${ruleName} failed`;
  const wordingIn = compileWording(text, site.movedTo(messageSite));
  const unworded = `validation error: rule ${ruleName} failed, and a variable in its message has no value: ${text}`;
  return (frame) => {
    const wording = wordingIn(frame);
    if (wording === undefined) return reasons || unworded;
    return typeof wording === 'string' ? wording : NOT_TEXT;
  };
}

/** With no conditions, everything is denied. */
export function compileDeny(conditions: Conditions, standing: Standing): Assertion {
  const test = compileConditions(conditions, standing.site.at('deny', 'conditions'));
  const possible = new Set(messagesWhenHeld(conditions));
  const denials = new Map(Array.from(possible, (reasons) => [reasons, compileDenial(reasons, standing)]));
  const passed: Verdict = { status: 'pass', message: `validation rule '${standing.ruleName}' passed.` };
  const judge = (frame: Frame): Verdict => {
    try {
      const { holds, message } = test(frame);
      return holds ? { status: 'fail', message: denials.get(message)?.(frame) ?? message } : passed;
    } catch (error) {
      return faultOf('failed to check deny conditions', error);
    }
  };
  return (frame) => frame.step('deny', judge);
}
