import type { Named } from '../protocol.ts';

/** The scope of a trigger that belongs to no namespace. */
export const CLUSTER = '';

export interface RequestNames {
  key: string;
  policyKey: string;
  policy: Named;
  trigger: Named;
  /** The namespace whose permissions decide who sees the request. */
  scope: string;
}

function namesIn(token: string): string[] {
  // A token that was too long ends in `==` and a digest.
  const escaped = token.replace(/==[0-9a-f]{64}$/, '=e2=80=a6').replaceAll('_', '.');
  const unescape = (bytes: string): string => Buffer.from(bytes.replaceAll('=', ''), 'hex').toString();
  return escaped.split('/').map((name) => name.replace(/(=[0-9a-f]{2})+/g, unescape));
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
  return { key, policyKey, policy, trigger, scope };
}
