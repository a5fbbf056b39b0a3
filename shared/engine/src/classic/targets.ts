import {
  describeObject,
  type KindRef,
  type KubeObject,
  type LabelSelector,
  type ObjectRef,
  type TargetSpec,
} from '@reeve/api';
import { compileWildcard, hasWildcard } from '@reeve/wildcard';
import type { ClusterView } from '../evaluation/cluster-view.ts';
import { EvaluationError } from '../evaluation/evaluation-error.ts';
import type { Evaluator } from '../evaluation/frame.ts';
import type { Site } from '../evaluation/site.ts';
import { kindSelectorOf } from '../match/kind-selector.ts';
import { compileSelectorTemplate } from '../variables/selector-template.ts';
import { compileText } from '../variables/template.ts';

export interface Target {
  ref: ObjectRef;
  /** For a subresource, its parent. */
  object: KubeObject;
  subresource?: string;
}

/** An empty name or namespace selects all. */
type Wanted = { namespace: string; name: string; selector: LabelSelector | undefined };

function isExact(pattern: string): boolean {
  return pattern !== '' && !hasWildcard(pattern);
}

function find(cluster: ClusterView, kind: KindRef, { name, selector, ...wanted }: Wanted): KubeObject[] {
  const namespaced = cluster.isNamespaced(kind);
  const namespace = namespaced && isExact(wanted.namespace) ? wanted.namespace : undefined;
  if (isExact(name) && !selector && (namespace !== undefined || !namespaced)) {
    const ref = { ...kind, namespace, name };
    const found = cluster.get(ref);
    // As in Kyverno, only a target that is named in a namespace has to exist.
    if (!found && namespaced) throw new EvaluationError(`target ${describeObject(ref)} not found`);
    return found ? [found] : [];
  }
  const hasName = compileWildcard(name || '*');
  const inNamespace = compileWildcard((namespaced && wanted.namespace) || '*');
  return cluster
    .list({ ...kind, namespace, selector })
    .filter(({ metadata }) => hasName(metadata.name ?? '') && inNamespace(metadata.namespace ?? ''));
}

/** Finds the objects that one entry of `targets` selects. */
export function compileTargets(spec: TargetSpec, site: Site): Evaluator<Target[]> {
  const field = (name: 'apiVersion' | 'kind' | 'namespace' | 'name'): Evaluator<string> =>
    compileText(spec[name] ?? '', site.at(name)).render;
  const [apiVersionOf, kindOf, namespaceOf, nameOf] = [
    field('apiVersion'),
    field('kind'),
    field('namespace'),
    field('name'),
  ];
  const selectorOf = compileSelectorTemplate(spec.selector, site.at('selector'));
  return (frame) => {
    const { cluster } = frame;
    const kinds = kindSelectorOf(apiVersionOf(frame), kindOf(frame));
    if (!/^[a-z]*$/.test(kinds.subresource)) throw new EvaluationError('a target must name its subresource exactly');
    const subresource = kinds.subresource || undefined;
    const wanted = {
      namespace: namespaceOf(frame) || (cluster.home ?? ''),
      name: nameOf(frame),
      selector: selectorOf(frame),
    };
    return cluster.kinds(kinds).flatMap((kind) =>
      find(cluster, kind, wanted).map((object) => {
        const { namespace, name = '' } = object.metadata;
        return { ref: { ...kind, namespace: namespace || undefined, name }, object, subresource };
      }),
    );
  };
}
