import type { Json } from '@reeve/json';
import type { Frame } from '../evaluation/frame.ts';
import { compileComparison, type Comparison, type Misfit } from '../patterns/pattern.ts';
import type { Verdict } from '../rule.ts';
import { textOf } from '../variables/marks.ts';
import { faultOf, type Assertion, type Standing } from './assertion.ts';
import { compileWording } from './wording.ts';

const UNRESOLVED = 'variable substitution failed';

/** Puts the rule's message, as a sentence, before `finding`. `cause` stands in if the message cannot be rendered. */
function compileComplaint(standing: Standing): (frame: Frame, finding: string, cause: () => string) => string {
  const { ruleName, message, site, messageSite } = standing;
  if (message === '') return (_frame, finding) => `validation error: ${finding}`;
  const wordingIn = compileWording(message, site.movedTo(messageSite));
  return (frame, finding, cause) => {
    const wording = wordingIn(frame);
    if (wording === undefined) {
      return `validation error: variables substitution error in rule ${ruleName} execution error: ${cause()}`;
    }
    const text = textOf(wording);
    return `validation error: ${text}${text.endsWith('.') ? '' : '.'} ${finding}`;
  };
}

/** Inside `foreach` a path begins at the element, so it points nowhere in the object. */
function failureAt(path: string | undefined, message: string, { depth }: Standing): Verdict {
  return path && depth === 0 ? { status: 'fail', message, path: path.replace(/\/$/, '') } : { status: 'fail', message };
}

export function compileOnePattern(pattern: Json, standing: Standing): Assertion {
  const { ruleName, site } = standing;
  const comparisonIn = compileComparison(pattern, site.at('pattern'));
  const complain = compileComplaint(standing);
  const passed: Verdict = { status: 'pass', message: `validation rule '${ruleName}' passed.` };
  const judge = (misfit: Misfit, frame: Frame): Verdict => {
    if (misfit.fit === 'skip') return { status: 'skip', message: misfit.reason() };
    const { path } = misfit;
    const finding = path === undefined ? `execution error: ${misfit.reason()}` : `failed at path ${path}`;
    const message = complain(frame, `rule ${ruleName} ${finding}`, () => misfit.reason());
    return path === undefined ? { status: 'error', message } : failureAt(path, message, standing);
  };
  return (outer, described) =>
    outer.step('pattern', (frame) => {
      try {
        const compare = comparisonIn(frame);
        if (!described) return undefined;
        const misfit = compare(described);
        return misfit ? judge(misfit, frame) : passed;
      } catch (error) {
        return faultOf(UNRESOLVED, error);
      }
    });
}

function describeAlternative(name: string, misfit: Misfit): string {
  if (misfit.fit === 'skip') return `rule ${name} skipped: ${misfit.reason()}`;
  return `rule ${name} failed${misfit.path === undefined ? `: ${misfit.reason()}` : ` at path ${misfit.path}`}`;
}

/** The first pattern that fits passes the rule. Otherwise it fails, unless every pattern was skipped. */
export function compileAnyPattern(patterns: Json[], standing: Standing): Assertion {
  const { ruleName, site } = standing;
  const alternatives = patterns.map((pattern, i) => compileComparison(pattern, site.at('anyPattern', i)));
  const passes = patterns.map((_, i): Verdict => ({
    status: 'pass',
    message: `validation rule '${ruleName}' anyPattern[${i}] passed.`,
  }));
  const complain = compileComplaint(standing);
  const judge = (comparisons: Comparison[], described: Json, frame: Frame): Verdict | undefined => {
    const misfits: Misfit[] = [];
    for (const compare of comparisons) {
      const misfit = compare(described);
      if (!misfit) return passes[misfits.length];
      misfits.push(misfit);
    }
    if (misfits.length === 0) return { status: 'pass', message: standing.message };
    const status = misfits.some(({ fit }) => fit === 'fail') ? 'fail' : 'skip';
    const findings = misfits
      .flatMap((misfit, i) => (misfit.fit === status ? describeAlternative(`${ruleName}[${i}]`, misfit) : []))
      .join(' ');
    if (status === 'skip') return { status, message: findings };
    const [path] = misfits.flatMap((misfit) => (misfit.fit === 'fail' && misfit.path) || []);
    return failureAt(
      path,
      complain(frame, findings, () => findings),
      standing,
    );
  };
  return (outer, described) =>
    outer.step('anyPattern', (frame) => {
      try {
        const comparisons = alternatives.map((comparisonIn) => comparisonIn(frame));
        return described && judge(comparisons, described, frame);
      } catch (error) {
        return faultOf(UNRESOLVED, error);
      }
    });
}
