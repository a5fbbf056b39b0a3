import { toJson } from '@reeve/cel';
import { cluster, inputOf, POD } from '../../../test/fixtures.ts';
import { policyEnvironment } from '../environments.ts';
import { Scope } from '../scope.ts';

/** One expression of a policy, as JSON. With `home`, the policy is namespaced. */
export function evaluate(source, { lookups = cluster(), home = undefined, subject = POD } = {}) {
  const problems = [];
  const scope = Scope.root(policyEnvironment(home), problems, home);
  const expression = scope.expression(source);
  if (problems.length > 0) throw new Error(problems[0].message);
  return scope.run(inputOf(subject), lookups, (activation) => toJson(expression(activation)));
}
