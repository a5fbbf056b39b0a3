import type { Conditions } from '@reeve/api';
import { compileConditions } from '../conditions/conditions.ts';
import { withBoundedCache } from '../evaluation/bounded-cache.ts';
import type { Frame } from '../evaluation/frame.ts';
import type { Verdict } from '../rule.ts';
import { faultOf, type Assertion, type Standing } from './assertion.ts';
import { compileWording } from './wording.ts';

const NOT_TEXT = "the produced message didn't resolve to a string, check your policy definition.";

/** Takes the messages of the conditions that held, which follow the rule's own and may hold variables too. */
function compileDenial(conditions: Conditions, standing: Standing): (frame: Frame, reasons: string) => string {
  const { ruleName, message } = standing;
  const site = standing.site.movedTo(standing.messageSite);
  const wordingOf = withBoundedCache((text) => compileWording(text, site));
  // Compiling each part now refuses a bad one with the policy, and records what it reads.
  const listed = Array.isArray(conditions) ? conditions : [...(conditions.any ?? []), ...(conditions.all ?? [])];
  for (const part of [standing, ...listed]) wordingOf(part.message ?? '');
  return (frame, reasons) => {
    const text = message && reasons ? `${message}; ${reasons}` : message || reasons;
    if (text === '') return `validation error: rule ${ruleName} failed`;
    const wording = wordingOf(text)(frame);
    if (wording === undefined) return reasons;
    return typeof wording === 'string' ? wording : NOT_TEXT;
  };
}

/** With no conditions, everything is denied. */
export function compileDeny(conditions: Conditions, standing: Standing): Assertion {
  const test = compileConditions(conditions, standing.site.at('deny', 'conditions'));
  const denial = compileDenial(conditions, standing);
  const passed: Verdict = { status: 'pass', message: `validation rule '${standing.ruleName}' passed.` };
  const judge = (frame: Frame): Verdict => {
    try {
      const { holds, message } = test(frame);
      return holds ? { status: 'fail', message: denial(frame, message) } : passed;
    } catch (error) {
      return faultOf('failed to check deny conditions', error);
    }
  };
  return (frame) => frame.step('deny', judge);
}
