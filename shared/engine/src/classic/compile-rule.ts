import type { PolicySpec, RuleSpec } from '@reeve/api';
import { compileBlock, type Block } from '../context/block.ts';
import { recover } from '../evaluation/evaluation-error.ts';
import { after } from '../evaluation/eventually.ts';
import { Frame, type RuleIdentity } from '../evaluation/frame.ts';
import type { Site } from '../evaluation/site.ts';
import type { Eventually, Lookups } from '../lookups.ts';
import { compileMatcher } from '../match/matcher.ts';
import type { FieldPath, Outcome, Rule, RuleInput } from '../rule.ts';
import { inputReads } from '../variables/reads.ts';
import { resolveReferences } from '../variables/references.ts';
import { compileGenerate, destinationOf, fixedKinds, orphans, patternsOf } from './generate.ts';
import { compileMutateExisting } from './mutate-existing.ts';

type Evaluate<T> = (input: RuleInput, lookups: Lookups) => Eventually<Outcome<T>>;

/** Runs `act` if the rule's preconditions hold. */
function guarded<T>(identity: RuleIdentity, block: Block, act: (frame: Frame) => Eventually<T>): Evaluate<T> {
  const run = (frame: Frame): Eventually<Outcome<T>> =>
    after(block.check(frame), ({ holds, message }): Eventually<Outcome<T>> => {
      if (holds) return after(act(frame), (value) => ({ status: 'pass', value }));
      return { status: 'skip', message: message ? `preconditions not met; ${message}` : 'preconditions not met' };
    });
  return (input, lookups) =>
    recover(
      () => run(block.enter(Frame.root(identity, input, lookups))),
      (message) => ({ status: 'error', message }),
    );
}

function compileAction(rule: RuleSpec, policy: PolicySpec, identity: RuleIdentity, block: Block): Rule['action'] {
  const { generate, mutate = {} } = rule;
  if (!generate) {
    return {
      type: 'mutateExisting',
      existing: mutate.mutateExistingOnPolicyUpdate ?? policy.mutateExistingOnPolicyUpdate ?? false,
      evaluate: guarded(identity, block, compileMutateExisting(mutate, block.site.at('mutate'))),
    };
  }
  return {
    type: 'generate',
    synchronize: generate.synchronize ?? false,
    existing: generate.generateExisting ?? policy.generateExisting ?? false,
    orphan: orphans(generate),
    destination: destinationOf(generate),
    outputKinds: patternsOf(generate).flatMap(({ pattern }) => fixedKinds(pattern)),
    evaluate: guarded(identity, block, compileGenerate(generate, block.site.at('generate'))),
  };
}

export function compileRule(written: RuleSpec, policy: PolicySpec, home: string | undefined, site: Site): Rule {
  const rule = resolveReferences(written, site);
  const identity = { name: written.name, home };
  const reads = new Set<FieldPath>();
  const block = compileBlock(rule, site.collectingInto(reads));
  const action = compileAction(rule, policy, identity, block);
  const matcher = compileMatcher(written, home);
  return {
    name: written.name,
    matcher,
    conditions: guarded<true>(identity, block, () => true),
    action,
    reads: inputReads(reads, matcher),
    skipBackgroundRequests: rule.skipBackgroundRequests,
  };
}
