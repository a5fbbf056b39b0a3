import type { AssertionSpec, ValidateForEach } from '@reeve/api';
import { MissingKeyError } from '@reeve/jmespath';
import { isJsonObject, type Json } from '@reeve/json';
import { UNMET } from '../conditions/conditions.ts';
import { compileBlock } from '../context/block.ts';
import { elementBinder } from '../context/for-each.ts';
import { forgive } from '../evaluation/evaluation-error.ts';
import { after, inTurn } from '../evaluation/eventually.ts';
import type { Frame } from '../evaluation/frame.ts';
import type { Eventually } from '../lookups.ts';
import { printType } from '../patterns/mismatch.ts';
import type { Verdict } from '../rule.ts';
import { compileLookup } from '../variables/query.ts';
import type { Assertion, Standing, Subject } from './assertion.ts';
import { compileDeny } from './deny.ts';
import { compileAnyPattern, compileOnePattern } from './patterns.ts';

const PASSED: Verdict = { status: 'pass', message: 'rule passed' };

/** What the loops of one `foreach` have found so far. */
interface Tally {
  /** The first element's that failed or was in error, which ends them all. */
  failure?: Verdict;
  /** Counts only if no element passes. */
  listError?: Verdict;
  passed?: Verdict;
}

type Loop = (frame: Frame, subject: Subject, tally: Tally) => Eventually<void>;

function notAnObject(element: Json): Verdict {
  const reason = 'cannot use elementScope=true foreach rules for elements that are not maps, expected type=map';
  return { status: 'error', message: `failed to process foreach: ${reason} got type=${printType(element)}` };
}

function record(tally: Tally, verdict: Verdict | undefined): void {
  if (!verdict || verdict.status === 'skip') return;
  if (verdict.status === 'pass') tally.passed = PASSED;
  else tally.failure = { status: verdict.status, message: `validation failure: ${verdict.message}` };
}

function compileLoop(spec: ValidateForEach, position: number, outer: Standing): Loop {
  const site = outer.site.at('foreach', position);
  const listOf = compileLookup(spec.list || '`[]`', site.at('list'));
  const block = compileBlock(spec, site);
  const withElement = elementBinder(position, outer.depth);
  const assertion = compileAssertion(spec, { ...outer, site: block.site, depth: outer.depth + 1 });
  const label = `list ${position}`;

  // An element whose preconditions cannot be evaluated is passed over, like one that does not meet them.
  const judge = (frame: Frame, subject: Subject): Eventually<Verdict | undefined> => {
    if (!spec.preconditions) return assertion(frame, subject);
    const gate = forgive(
      () => block.check(frame),
      () => UNMET,
    );
    return after(gate, ({ holds }) => (holds ? assertion(frame, subject) : undefined));
  };
  return (frame, subject, tally) => {
    const list = forgive(
      () => frame.step(label, listOf),
      ({ message, cause }) => {
        if (!(cause instanceof MissingKeyError)) {
          tally.listError = { status: 'error', message: `failed to evaluate list: ${message}` };
        }
        return null;
      },
    );
    const visit = (element: Json, index: number): Eventually<void> => {
      if (tally.failure || element === null) return undefined;
      const isScope = isJsonObject(element) && spec.elementScope !== false;
      if (spec.elementScope && !isScope) return void (tally.failure = notAnObject(element));
      const own = isScope ? element : subject;
      return after(judge(block.enter(withElement(frame, element, index)), own), (verdict) => record(tally, verdict));
    };
    return after(list, (elements) => inTurn(Array.isArray(elements) ? elements : [elements], visit));
  };
}

/** Has nothing to say unless some element is judged. */
function compileLoops(specs: ValidateForEach[], standing: Standing): Assertion {
  const loops = specs.map((spec, position) => compileLoop(spec, position, standing));
  return (frame, subject) => {
    const tally: Tally = { failure: undefined, listError: undefined, passed: undefined };
    const done = inTurn(loops, (loop) => (tally.failure ? undefined : loop(frame, subject, tally)));
    return after(done, () => tally.failure ?? tally.passed ?? tally.listError);
  };
}

export function compileAssertion({ deny, pattern, anyPattern, foreach }: AssertionSpec, standing: Standing): Assertion {
  if (deny) return compileDeny(deny.conditions ?? [], standing);
  if (pattern !== undefined && pattern !== null) return compileOnePattern(pattern, standing);
  if (Array.isArray(anyPattern)) return compileAnyPattern(anyPattern, standing);
  return compileLoops(foreach ?? [], standing);
}
