import type { ObjectMeta } from '@reeve/api';
import type { UpdateRequest } from './request.ts';

/** Whether the trigger, as just read, shows that the admitted operation was stored. */
export function isConfirmed({ cause, trigger, confirm, event }: UpdateRequest, live: ObjectMeta | undefined): boolean {
  const same = live !== undefined && live.uid === trigger.uid;
  if (cause === 'DELETE') return !same || live.deletionTimestamp !== undefined;
  if (cause === 'CREATE') return same;
  // A trigger that went after an update is worth another look, but no longer proves that the update happened.
  return same ? live.resourceVersion !== confirm?.replacedVersion : !event;
}
