import type { GeneratePattern, GenerateSpec, MutateSpec, PatchSpec } from '@reeve/api';
import { isJsonObject, type Json } from '@reeve/json';
import { hasWildcard } from '@reeve/wildcard';
import { patternsOf } from '../classic/generate.ts';
import type { Site } from '../evaluation/site.ts';
import { kindSelectorOf } from '../match/kind-selector.ts';
import { hasAnchor } from '../patterns/anchor.ts';
import { hasVariables } from '../variables/marks.ts';

const ONE_PATTERN = 'Forbidden: only one of generate patterns(data, clone, cloneList and foreach) can be specified';

function sourcesOf({ data, clone, cloneList }: GeneratePattern): number {
  return [data ?? undefined, clone, cloneList].filter((source) => source !== undefined).length;
}

function checkConfined({ namespace = '', clone, cloneList }: GeneratePattern, home: string, site: Site): void {
  const refuse = (at: Site, reason: string, received = ''): void => {
    if (received !== home) at.refuse(`Forbidden: ${reason}, expected: ${home}, received: ${received}`);
  };
  const mismatch = 'target resource scope mismatched: a namespaced policy cannot';
  refuse(site.at('namespace'), `${mismatch} generate resources in other namespaces`, namespace);
  if (clone) refuse(site.at('namespace'), `${mismatch} clone resources from other namespaces`, clone.namespace);
  if (cloneList) {
    const reason = 'a namespaced policy cannot clone resources from other namespace';
    refuse(site.at('cloneList', 'namespace'), reason, cloneList.namespace);
  }
}

function checkPattern(pattern: GeneratePattern, site: Site): void {
  const { data, clone, cloneList } = pattern;
  if (sourcesOf(pattern) > 1) site.refuse(ONE_PATTERN);
  if (hasAnchor(data, (type) => type !== 'none')) site.at('data').refuse('anchors not supported on generate resources');
  if (clone && !clone.name) site.at('clone', 'name').refuse('Forbidden: name can not be empty');
  if (!cloneList) {
    for (const field of ['kind', 'name', 'apiVersion'] as const) {
      if (!pattern[field]) site.at(field).refuse(`Forbidden: ${field} can not be empty`);
    }
    return;
  }
  if (!cloneList.kinds?.length) site.at('cloneList', 'kinds').refuse('Forbidden: kinds can not be empty');
  const labels = Object.entries(cloneList.selector?.matchLabels ?? {}).flat();
  const values = (cloneList.selector?.matchExpressions ?? []).flatMap(({ key, values = [] }) => [key, ...values]);
  if ([...labels, ...values].some((text) => hasWildcard(text) && !hasVariables(text))) {
    site.at('cloneList', 'selector').refuse('wildcard characters `*/?` not supported');
  }
}

export function checkGenerate(spec: GenerateSpec, home: string | undefined, site: Site): void {
  if (spec.foreach && sourcesOf(spec) > 0) site.refuse(ONE_PATTERN);
  for (const { pattern, at } of patternsOf(spec)) {
    checkPattern(pattern, site.at(...at));
    if (home !== undefined) checkConfined(pattern, home, site.at(...at));
  }
}

function valuesAt(value: Json | undefined, ...path: string[]): Json[] {
  const found = path.reduce((inner, key) => (isJsonObject(inner) ? inner[key] : undefined), value);
  return Object.values(isJsonObject(found) ? found : {}).filter((member) => member !== undefined);
}

/** Labels and annotations hold text. In a patch, null removes one. */
export function checkTagValues(overlay: Json | undefined, use: 'patch' | 'pattern', site: Site): void {
  const values = ['labels', 'annotations'].flatMap((field) => [
    ...valuesAt(overlay, 'metadata', field),
    ...valuesAt(overlay, 'spec', 'template', 'metadata', field),
  ]);
  if (values.some((value) => typeof value !== 'string' && (value !== null || use === 'pattern'))) {
    site.refuse('labels and annotations supports only string values, "use double quotes around the non string values"');
  }
}

function checkLabelValues({ patchStrategicMerge, foreach = [] }: PatchSpec, site: Site): void {
  checkTagValues(patchStrategicMerge, 'patch', site.at('patchStrategicMerge'));
  foreach.forEach((inner, i) => checkLabelValues(inner, site.at('foreach', i)));
}

/** Kyverno looks only at the first loop with loops inside, so policies in use break this rule in later ones. */
function checkNesting({ foreach = [] }: PatchSpec, site: Site): void {
  const index = foreach.findIndex((loop) => loop.foreach?.length);
  const outer = foreach[index];
  if (!outer) return;
  const own = site.at('foreach', index);
  if (outer.context ?? outer.preconditions) own.refuse('a nested foreach cannot contain other declarations');
  checkNesting(outer, own);
}

export function checkMutate(spec: MutateSpec, home: string | undefined, site: Site): void {
  checkNesting(spec, site);
  checkLabelValues(spec, site);
  spec.targets?.forEach(({ apiVersion = '', kind = '', namespace }, i) => {
    const own = site.at('targets', i);
    if (kind === '') own.at('kind').refuse('Forbidden: kind can not be empty');
    if (!hasVariables(apiVersion + kind) && hasWildcard(kindSelectorOf(apiVersion, kind).subresource)) {
      own.at('kind').refuse('a target must name its subresource exactly');
    }
    if (home !== undefined && namespace && namespace !== home) {
      const reason =
        'This field can be ignored or should have value of the namespace where the policy is being created';
      own.at('namespace').refuse(`Invalid value: "${namespace}": ${reason}`);
    }
  });
}
