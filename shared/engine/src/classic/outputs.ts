import { objectKey, type GeneratePattern, type KindRef, type ObjectRef } from '@reeve/api';
import { isJsonObject, type Json } from '@reeve/json';
import { EvaluationError } from '../evaluation/evaluation-error.ts';
import type { Evaluator } from '../evaluation/frame.ts';
import type { Site } from '../evaluation/site.ts';
import { parseKindSelector } from '../match/kind-selector.ts';
import type { Generated } from '../rule.ts';
import { hasVariables } from '../variables/marks.ts';
import { compileSelectorTemplate } from '../variables/selector-template.ts';
import { compileText, compileValue, mapTemplate } from '../variables/template.ts';
import { copyTo } from './copy.ts';

const NOTHING: Generated = { desired: [], missingSources: [] };

/** An empty field means none, but a variable that comes out empty is a mistake. */
function compileNamespace(text: string | undefined, site: Site): Evaluator<string | undefined> {
  if (!text) return () => undefined;
  const { path } = site;
  return mapTemplate(compileText(text, site), (namespace) => {
    if (namespace === '') throw new EvaluationError(`${path} evaluated to an empty namespace`);
    return namespace;
  });
}

function compileRef(pattern: GeneratePattern, site: Site): Evaluator<ObjectRef> {
  const apiVersionOf = compileText(pattern.apiVersion ?? '', site.at('apiVersion')).render;
  const kindOf = compileText(pattern.kind ?? '', site.at('kind')).render;
  const nameOf = compileText(pattern.name ?? '', site.at('name')).render;
  const namespaceOf = compileNamespace(pattern.namespace, site.at('namespace'));
  // The scope of a fixed kind is checked with the policy.
  const scopeVaries = hasVariables(pattern.apiVersion) || hasVariables(pattern.kind);
  return (frame) => {
    const kind: KindRef = { apiVersion: apiVersionOf(frame), kind: kindOf(frame) };
    const ref = { ...kind, namespace: namespaceOf(frame), name: nameOf(frame) };
    frame.cluster.checkReach(ref);
    if (!scopeVaries) return ref;
    if (!/^([\w.-]+\/)?\w+$/.test(kind.apiVersion) || !/^\w+$/.test(kind.kind)) {
      throw new EvaluationError('the variables in apiVersion and kind do not name a kind');
    }
    if (!frame.cluster.isNamespaced(kind)) return { ...ref, namespace: undefined };
    if (ref.namespace === undefined)
      throw new EvaluationError('target namespace must be set for a namespaced resource');
    return ref;
  };
}

/** A variable that is a whole value keeps its type, as `{{ elementIndex }}` does, but these maps hold only text. */
function asTexts(field: 'labels' | 'annotations', map: Json | undefined): Record<string, Record<string, string>> {
  if (map === undefined || map === null) return {};
  if (!isJsonObject(map)) throw new EvaluationError(`data.metadata.${field} must be an object`);
  const present = Object.entries(map).filter(([, value]) => value !== null);
  const texts = present.map(
    ([key, value]) => [key, typeof value === 'string' ? value : JSON.stringify(value)] as const,
  );
  return { [field]: Object.fromEntries(texts) };
}

function compileData(pattern: GeneratePattern, site: Site): Evaluator<Generated> {
  const refOf = compileRef(pattern, site);
  const dataOf = compileValue(pattern.data ?? {}, site.at('data')).render;
  return (frame) => {
    const { apiVersion, kind, namespace, name } = refOf(frame);
    const data = dataOf(frame);
    const given = isJsonObject(data) && (data.metadata ?? {});
    if (!isJsonObject(data) || !isJsonObject(given)) throw new EvaluationError('data and its metadata must be objects');
    const { namespace: overridden, labels, annotations, ...rest } = given;
    const metadata = { ...rest, ...asTexts('labels', labels), ...asTexts('annotations', annotations) };
    const object = { ...data, apiVersion, kind, metadata: { ...metadata, name, ...(namespace && { namespace }) } };
    return { desired: [{ object }], missingSources: [] };
  };
}

function compileClone(pattern: GeneratePattern, site: Site): Evaluator<Generated> {
  const refOf = compileRef(pattern, site);
  const nameOf = compileText(pattern.clone?.name ?? '', site.at('clone', 'name')).render;
  const namespaceOf = compileNamespace(pattern.clone?.namespace, site.at('clone', 'namespace'));
  return (frame) => {
    const target = refOf(frame);
    const from = { ...target, namespace: target.namespace && namespaceOf(frame), name: nameOf(frame) };
    if (objectKey(from) === objectKey(target)) return NOTHING;
    const source = frame.cluster.get(from);
    if (!source || source.metadata.deletionTimestamp) return { desired: [], missingSources: [from] };
    return { desired: [{ object: copyTo(source, target), source }], missingSources: [] };
  };
}

function compileCloneList({ cloneList = {}, ...pattern }: GeneratePattern, site: Site): Evaluator<Generated> {
  const list = site.at('cloneList');
  const selectors = (cloneList.kinds ?? []).map((kind, i) =>
    mapTemplate(compileText(kind, list.at('kinds', i)), parseKindSelector),
  );
  const labelsOf = compileSelectorTemplate(cloneList.selector, list.at('selector'));
  const fromOf = compileNamespace(cloneList.namespace, list.at('namespace'));
  const toOf = compileNamespace(pattern.namespace, site.at('namespace'));
  return (frame) => {
    const { cluster } = frame;
    const [from, to, selector] = [fromOf(frame), toOf(frame), labelsOf(frame)];
    // Copies keep their names, so within one namespace, or outside any, each would be its own source.
    if (from === to || from === undefined) return NOTHING;
    if (to === undefined) throw new EvaluationError('target namespace must be set for a namespaced resource');
    const kinds = selectors.flatMap((selectorOf) => cluster.kinds(selectorOf(frame)));
    const listed = kinds
      .filter((kind) => cluster.isNamespaced(kind))
      .map((kind) => {
        cluster.checkReach({ ...kind, namespace: to });
        return { kind, sources: cluster.list({ ...kind, namespace: from, selector }) };
      });
    const desired = listed.flatMap(({ kind, sources }) =>
      sources
        .filter(({ metadata }) => !metadata.deletionTimestamp)
        .map((source) => ({
          object: copyTo(source, { ...kind, namespace: to, name: source.metadata.name ?? '' }),
          source,
        })),
    );
    return { desired, missingSources: [] };
  };
}

/** The outputs of one `data`, `clone` or `cloneList`. With none of the three, the output is an empty object. */
export function compileOutputs(pattern: GeneratePattern, site: Site): Evaluator<Generated> {
  if (pattern.cloneList) return compileCloneList(pattern, site);
  return pattern.clone ? compileClone(pattern, site) : compileData(pattern, site);
}
