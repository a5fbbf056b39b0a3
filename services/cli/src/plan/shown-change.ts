import { kindKey, type KubeObject, type ObjectRef } from '@reeve/api';
import { originOf, released, type Cause, type Change } from '@reeve/background';
import { canonicalJson, isJsonObject, mapTexts, ownValue, type Json, type JsonObject } from '@reeve/json';
import { SecretValues } from '@reeve/lookups';
import { formatYaml } from '@reeve/yaml';
import { structuredPatch } from 'diff';

/** A change as it may be printed: without bookkeeping, and without any Secret's values. */
export interface ShownChange {
  action: 'create' | 'change' | 'delete';
  object: ObjectRef;
  causes: Cause[];
  /** Set when an object that stays becomes an output of Reeve's, or stops being one. */
  ownership?: 'adopted' | 'released';
  before?: JsonObject;
  after?: JsonObject;
  /** Unified, without headers. Empty when only Reeve's own labels and annotation change. */
  diff: string;
}

const SERVER_FIELDS = ['uid', 'resourceVersion', 'generation', 'creationTimestamp', 'managedFields'];
/** It repeats the whole object, a Secret's values included. */
const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';

function withoutBookkeeping(object: KubeObject): JsonObject {
  const { annotations: { [LAST_APPLIED]: _lastApplied, ...annotations } = {}, ...rest } = released(object).metadata;
  const isEmpty = (value: Json | undefined): boolean =>
    value === undefined || (isJsonObject(value) && Object.keys(value).length === 0);
  const metadata = Object.entries({ ...rest, annotations }).filter(
    ([key, value]) => !SERVER_FIELDS.includes(key) && !isEmpty(value),
  );
  return { ...object, metadata: Object.fromEntries(metadata) };
}

/** Says of each value only whether `other`, the Secret's other version, has a different one. */
function masked(secret: JsonObject, other: JsonObject | undefined, differing: string): JsonObject {
  const mask = (field: string): JsonObject | undefined => {
    const [own, others] = [secret[field], other?.[field]];
    if (own === undefined) return undefined;
    const entries = Object.entries(isJsonObject(own) ? own : {}).map(([key, value]) => {
      const counterpart = isJsonObject(others) ? ownValue(others, key) : undefined;
      return [key, (counterpart ?? value) === value ? '[secret]' : differing] as const;
    });
    return Object.fromEntries(entries);
  };
  return { ...secret, data: mask('data'), stringData: mask('stringData') };
}

function diffOf(before: JsonObject | undefined, after: JsonObject | undefined): string {
  const text = (value: JsonObject | undefined): string => (value ? formatYaml(value) : '');
  const { hunks } = structuredPatch('', '', text(before), text(after));
  return hunks.map(({ lines }) => lines.join('\n')).join('\n ...\n');
}

function ownershipOf({ before, after }: Change): ShownChange['ownership'] {
  if (!before || !after || !originOf(before) === !originOf(after)) return undefined;
  return originOf(after) ? 'adopted' : 'released';
}

export function showChange(change: Change): ShownChange {
  const own = new SecretValues();
  own.notice(change.before);
  own.notice(change.after);
  const seen = [own, ...change.causes.map(({ secrets }) => secrets)].filter(({ isEmpty }) => !isEmpty);
  // A rule may copy a Secret's value into any other field or kind.
  const redact = (text: string): string => seen.reduce((rest, secrets) => secrets.redact(rest), text);
  const show = (
    object: KubeObject | undefined,
    other: KubeObject | undefined,
    differing: string,
  ): JsonObject | undefined => {
    if (!object) return undefined;
    const { data, stringData, ...rest } = withoutBookkeeping(object);
    const values =
      kindKey(object) === 'Secret'
        ? masked({ data, stringData }, other, differing)
        : mapTexts({ data, stringData }, redact);
    return JSON.parse(canonicalJson({ ...mapTexts(rest, redact), ...values })) as JsonObject;
  };
  const before = show(change.before, change.after, '[old secret]');
  const after = show(change.after, change.before, '[new secret]');
  return {
    action: !before ? 'create' : after ? 'change' : 'delete',
    object: change.ref,
    causes: change.causes.map(({ policy, trigger }) => ({ policy, trigger })),
    ownership: ownershipOf(change),
    before,
    after,
    diff: diffOf(before, after),
  };
}
