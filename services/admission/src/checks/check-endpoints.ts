import type { KubeObject } from '@reeve/api';
import { compileException, type Eventually } from '@reeve/engine';
import { jsonEquals } from '@reeve/json';
import { compileEntry } from '@reeve/lookups';
import { describeProblems } from '@reeve/policies';
import { allow, CHECK_PATHS, deny, TTL_PATH, type Answer, type Endpoint } from '@reeve/webhooks';
import { ttlReviewer } from './deletions.ts';
import { checkPolicy, type PolicyCheckSources } from './policy-check.ts';

export interface CheckSources extends PolicyCheckSources {
  /** `undefined` while exceptions are switched off. */
  exceptionScope: { namespace?: string } | undefined;
}

type Check = (object: KubeObject, old: KubeObject | undefined, sources: CheckSources) => Eventually<Answer>;

const checkException: Check = (object, _, { exceptionScope: scope }) => {
  const compilation = compileException(object);
  if (!compilation.ok) return deny(describeProblems(compilation.problems));
  if (!scope) return allow(['PolicyException resources would not be processed until it is enabled.']);
  const isOutside = scope.namespace !== undefined && scope.namespace !== object.metadata.namespace;
  return allow(isOutside ? ['PolicyException resource namespace must match the defined namespace.'] : []);
};

const checkEntry: Check = (object) => {
  const compilation = compileEntry(object);
  return compilation.ok ? allow() : deny(describeProblems(compilation.problems));
};

/** The webhooks that check Reeve's own kinds and labels as they are written, by path. */
export function checkEndpoints(sources: CheckSources): Map<string, Endpoint> {
  const endpoint = (label: string, check: Check): [string, Endpoint] => {
    const review: Endpoint['review'] = ({ object, oldObject }) => {
      // A stored object that Reeve would refuse can still be labelled, and have its finalizers removed.
      if (!object || (oldObject && jsonEquals(object.spec, oldObject.spec))) return allow();
      return check(object as KubeObject, (oldObject ?? undefined) as KubeObject | undefined, sources);
    };
    return [label, { label, mutating: false, review }];
  };
  return new Map([
    endpoint(CHECK_PATHS.policies, checkPolicy),
    endpoint(CHECK_PATHS.exceptions, checkException),
    endpoint(CHECK_PATHS.celExceptions, checkException),
    endpoint(CHECK_PATHS.globalContext, checkEntry),
    endpoint(CHECK_PATHS.cleanup, checkPolicy),
    [TTL_PATH, { label: TTL_PATH, mutating: false, review: ttlReviewer(sources) }],
  ]);
}
