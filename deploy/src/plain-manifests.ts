import { createHash } from 'node:crypto';
import type { KubeObject } from '@reeve/api';
import { canonicalJson } from '@reeve/json';
import { formatYaml, parseYamlDocuments } from '@reeve/yaml';

const HOOK = 'helm.sh/hook';

/** A Job cannot be changed, so one that differs must have another name. It then runs once for each release. */
function withoutHook(object: KubeObject): KubeObject {
  const { annotations: _hook, ...metadata } = object.metadata;
  if (object.kind !== 'Job') return { ...object, metadata };
  const digest = createHash('sha256').update(canonicalJson(object)).digest('hex').slice(0, 8);
  return { ...object, metadata: { ...metadata, name: `${metadata.name}-${digest}` } };
}

/** Turns the output of `helm template` into what `kubectl apply` can take, which would run every hook at once. */
export function plainManifests(rendered: string): string {
  const objects = parseYamlDocuments(rendered) as KubeObject[];
  const hookOf = ({ metadata }: KubeObject): string | undefined => metadata.annotations?.[HOOK];
  const setup = objects.filter((object) => hookOf(object)?.includes('pre-install')).map(withoutHook);
  return [...setup, ...objects.filter((object) => !hookOf(object))].map(formatYaml).join('---\n');
}
