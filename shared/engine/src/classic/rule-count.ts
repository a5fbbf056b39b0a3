import { imageChecksOf } from '../images/pinning.ts';
import type { CompiledPolicy } from '../compiled-policy.ts';
import type { Action } from '../rule.ts';
import { isAutogenName } from './autogen/rules.ts';

type RuleCount = { validate: number; mutate: number; generate: number; verifyimages: number };

/** A classic policy's `status.rulecount`, which leaves out the rules for Pod controllers. */
export function ruleCount({ rules }: CompiledPolicy): RuleCount {
  const count = (...types: Action['type'][]): number =>
    rules.filter(({ name, action }) => !isAutogenName(name) && types.includes(action.type)).length;
  const verifyimages = rules.filter((rule) => !isAutogenName(rule.name) && imageChecksOf(rule)).length;
  return {
    validate: count('validate') - verifyimages,
    mutate: count('mutate', 'mutateExisting'),
    generate: count('generate'),
    verifyimages,
  };
}
