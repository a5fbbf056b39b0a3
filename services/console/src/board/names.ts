import { namesOfToken, requestId } from '@reeve/requests';
import type { Named } from '../protocol.ts';

/** The scope of a trigger that belongs to no namespace. */
export const CLUSTER = '';

export interface RequestNames {
  key: string;
  id: string;
  policyKey: string;
  policy: Named;
  trigger: Named;
  /** The namespace whose permissions decide who sees the request. */
  scope: string;
}

/** A token that was too long ends in `==` and a digest. Its namespace comes early enough to be whole. */
function namesIn(token: string): string[] {
  return namesOfToken(token.replace(/(=[0-9a-f]?)?==[0-9a-f]{64}$/, '___')) ?? ['', token];
}

function named([kind = '', first = '', second]: string[]): Named {
  return second === undefined ? { kind, name: first } : { kind, namespace: first, name: second };
}

/** Reads a request's key, so that a backlog can be shown from its subjects without fetching one message. */
export function namesOf(key: string): RequestNames {
  const [policyKey = '', triggerToken = ''] = key.split('.');
  const policy = named(namesIn(policyKey));
  if (policy.kind === 'kpol') policy.kind = policy.namespace ? 'Policy' : 'ClusterPolicy';
  const trigger = named(namesIn(triggerToken));
  const scope = trigger.namespace ?? (trigger.kind === 'Namespace' ? trigger.name : CLUSTER);
  return { key, id: requestId(key), policyKey, policy, trigger, scope };
}
