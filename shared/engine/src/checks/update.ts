import type { KubeObject, RuleSpec } from '@reeve/api';
import { canonicalJson } from '@reeve/json';
import { orphans } from '../classic/generate.ts';
import { readPolicy } from '../classic/read-policy.ts';
import type { PolicyProblem } from '../compiled-policy.ts';

const STALE_TARGETS =
  'no synchronization will be performed to the old target resource upon policy updates: changes in the generate rule pattern could result in stale targets';
const IMMUTABLE = 'changes of immutable fields of a rule spec in a generate rule is disallowed';

function generateRules(raw: KubeObject): RuleSpec[] | undefined {
  const read = readPolicy(raw);
  return read.ok ? (read.value.spec.rules ?? []).filter((rule) => rule.generate) : undefined;
}

function destinationOf({ generate = {} }: RuleSpec): string {
  const { data, foreach, synchronize, generateExisting, orphanDownstreamOnPolicyDelete, ...destination } = generate;
  return canonicalJson(destination);
}

/** Kyverno's warning speaks of outputs that stay behind, which is the opposite of what becomes of these. */
function deletionWarnings(before: RuleSpec[], now: RuleSpec[]): string[] {
  return before
    .filter(({ name, generate = {} }) => !orphans(generate) && !now.some((rule) => rule.name === name))
    .map(
      ({ name }) =>
        `rule ${name} is removed: the outputs that it created are deleted, unless another rule takes them over`,
    );
}

/**
 * Kyverno's rules for changing a policy that generates. A rule that is removed, or sent elsewhere, earns a warning.
 * Otherwise only `generate` may change, and also `match` as long as no rule was synchronised.
 */
export function checkPolicyUpdate(
  old: KubeObject,
  next: KubeObject,
): { problems: PolicyProblem[]; warnings: string[] } {
  const [before, now] = [generateRules(old), generateRules(next)];
  if (!before || !now) return { problems: [], warnings: [] };
  const changes = (describe: (rule: RuleSpec) => string): boolean => {
    const kept = new Set(now.map(describe));
    return before.some((rule) => !kept.has(describe(rule)));
  };
  if (changes(destinationOf)) return { problems: [], warnings: [STALE_TARGETS, ...deletionWarnings(before, now)] };
  const matchIsFixed = before.some(({ generate }) => generate?.synchronize);
  const fixedPart = ({ generate, match, ...rest }: RuleSpec): string =>
    canonicalJson({ ...rest, match: matchIsFixed ? match : null });
  return { problems: changes(fixedPart) ? [{ path: 'spec.rules', message: IMMUTABLE }] : [], warnings: [] };
}
