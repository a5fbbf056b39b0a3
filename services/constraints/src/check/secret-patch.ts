import type { PatchOperation } from '@reeve/engine';
import { isJsonObject, type Json } from '@reeve/json';
import type { SecretValues } from '@reeve/lookups';

function redacted(value: Json, secrets: SecretValues): Json {
  if (typeof value === 'string') return secrets.redact(value);
  if (Array.isArray(value)) return value.map((item) => redacted(item, secrets));
  if (!isJsonObject(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([name, member = null]) => [name, redacted(member, secrets)]));
}

/** A rule may copy a Secret's value into what it changes. No answer holds one, even for a caller who may read it. */
export function withoutSecrets(patch: PatchOperation[], secrets: SecretValues): PatchOperation[] {
  return patch.map((change) =>
    change.op === 'remove' ? change : { ...change, value: redacted(change.value, secrets) },
  );
}
