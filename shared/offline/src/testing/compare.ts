import type { KubeObject } from '@reeve/api';
import { canonicalJson, isJsonObject, jsonEquals, setOwn, type Json, type JsonObject } from '@reeve/json';
import { formatYaml } from '@reeve/yaml';
import { createTwoFilesPatch } from 'diff';

/** A null, an empty list and an empty object all count as nothing. */
function withoutBlanks(value: Json | undefined): Json | undefined {
  if (Array.isArray(value)) {
    const items = value.map(withoutBlanks).filter((item) => item !== undefined);
    return items.length > 0 ? items : undefined;
  }
  if (!isJsonObject(value)) return value ?? undefined;
  const kept: JsonObject = {};
  for (const [key, member] of Object.entries(value)) {
    const tidy = withoutBlanks(member);
    if (tidy !== undefined) setOwn(kept, key, tidy);
  }
  return Object.keys(kept).length > 0 ? kept : undefined;
}

/** An expected resource may have the labels that mark an output, or leave them out. */
function comparable(object: KubeObject): Json {
  const labels = Object.entries(object.metadata.labels ?? {}).filter(
    ([key, value]) =>
      !key.startsWith('generate.kyverno.io/') && !(key === 'app.kubernetes.io/managed-by' && value === 'kyverno'),
  );
  return withoutBlanks({ ...object, metadata: { ...object.metadata, labels: Object.fromEntries(labels) } }) ?? null;
}

const inKeyOrder = (value: Json): string => formatYaml(JSON.parse(canonicalJson(value)) as Json);

/** A unified diff from the expected resource to the actual one, or nothing when they are the same. */
export function differenceOf(expected: KubeObject, actual: KubeObject): string | undefined {
  const [wanted, got] = [comparable(expected), comparable(actual)];
  if (jsonEquals(wanted, got)) return undefined;
  const patch = createTwoFilesPatch('expected', 'actual', inKeyOrder(wanted), inKeyOrder(got));
  return patch.slice(patch.indexOf('---')).trimEnd();
}
