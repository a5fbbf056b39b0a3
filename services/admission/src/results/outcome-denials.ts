import { controllerOf, joinApiVersion } from '@reeve/api';
import type { Denial } from '@reeve/denials';
import { isJsonObject, type Json } from '@reeve/json';
import type { Outcome } from '@reeve/webhooks';

const MAX_CAUSES = 32;
const MAX_MESSAGE_LENGTH = 1_024;
/** A mutating webhook sees an object before the API server has checked its name. */
const MAX_NAME_LENGTH = 253;

function textAt(holder: Json | undefined, field: string): string | undefined {
  const value = isJsonObject(holder) ? holder[field] : undefined;
  return typeof value === 'string' ? value : undefined;
}

/** The record of a blocked request. Of the object it holds only names. */
export function denialOf({ input, results }: Outcome): Denial {
  const { resource, namespace, name, object, request } = input;
  return {
    at: Date.now(),
    operation: request?.operation ?? 'CREATE',
    subject: {
      apiVersion: joinApiVersion(resource.group, resource.version),
      kind: resource.kind,
      namespace: namespace || undefined,
      name: name.slice(0, MAX_NAME_LENGTH),
      generateName:
        request?.operation === 'CREATE'
          ? textAt(object.metadata, 'generateName')?.slice(0, MAX_NAME_LENGTH)
          : undefined,
    },
    owner: isJsonObject(object.metadata) ? controllerOf(object.metadata) : undefined,
    user: textAt(request?.userInfo, 'username') ?? '',
    causes: results.slice(0, MAX_CAUSES).map(({ policy: { ref, uid }, rule, status, message }) => ({
      policy: { kind: ref.kind, namespace: ref.namespace, name: ref.name, uid },
      rule: rule.name,
      madeFrom: rule.madeFrom,
      status: status === 'error' ? 'error' : 'fail',
      message: message.slice(0, MAX_MESSAGE_LENGTH),
    })),
  };
}
