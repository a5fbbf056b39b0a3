import type { Json, JsonObject } from '@reeve/json';
import type { RuleInput } from '../rule.ts';

/** CEL's `request`. An object that is looked at in the background appears as a CREATE by nobody. */
export function requestVariable(
  { resource, namespace, name, object, request }: RuleInput,
  oldObject: Json,
): JsonObject {
  const { group, version, plural, subresource } = resource;
  const kind = request?.kind ?? { group, version, kind: resource.kind };
  const served = request?.resource ?? { group, version, resource: plural };
  return {
    uid: '',
    operation: 'CREATE',
    userInfo: {},
    dryRun: false,
    options: null,
    requestKind: kind,
    requestResource: served,
    ...(subresource !== '' && { subResource: subresource, requestSubResource: subresource }),
    ...(namespace !== '' && { namespace }),
    ...(name !== '' && { name }),
    ...request,
    kind,
    resource: served,
    object: request?.operation === 'DELETE' ? null : object,
    oldObject,
  };
}
