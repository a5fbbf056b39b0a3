import { namespaceOfRequest, partiesOfKey, requestId } from '@reeve/requests';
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
const DIGEST = /(=[0-9a-f]?)?==[0-9a-f]{64}(?=\.|$)/g;
/** Three dots, as a token spells them. */
const ELLIPSIS = '___';

/** Reads a request's key, so that a backlog can be shown from its subjects without fetching one message. */
export function namesOf(key: string): RequestNames {
  const [policyKey = '', triggerToken = ''] = key.split('.');
  const id = requestId(key);
  const parties = partiesOfKey(key.replace(DIGEST, ELLIPSIS));
  if (!parties) {
    const unread = (name: string): Named => ({ kind: '', name });
    return { key, id, policyKey, policy: unread(policyKey), trigger: unread(triggerToken), scope: CLUSTER };
  }
  const { group, kind, namespace, name } = parties.trigger;
  const trigger = { kind: group ? `${kind}.${group}` : kind, namespace, name };
  return { key, id, policyKey, policy: parties.policy, trigger, scope: namespaceOfRequest(parties.trigger) ?? CLUSTER };
}
