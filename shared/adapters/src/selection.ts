import { compileSelector, labelSelectorSchema, selectorProblem, type LabelSelector } from '@reeve/api';
import type { Labels, Reach } from '@reeve/constraints';
import type { Draft } from './adapter.ts';

/** Both are absent for a selector that takes everything. */
export interface Selection {
  selector?: LabelSelector;
  test?: (labels: Labels) => boolean;
}

export const NOTHING: Selection = { test: () => false };

/** One that is absent or empty takes everything, and one that is malformed takes nothing. */
export function readSelector(written: unknown): Selection {
  if (written === undefined || written === null) return {};
  const selector = labelSelectorSchema.safeParse(written).data;
  if (!selector || selectorProblem(selector)) return NOTHING;
  const isEmpty = Object.keys(selector.matchLabels ?? {}).length === 0 && !selector.matchExpressions?.length;
  return isEmpty ? {} : { selector, test: compileSelector(selector) };
}

/** For a policy about Pods: those in `home`, or without one in any namespace that `namespaces` takes. */
export function aboutPods(
  home: string | undefined,
  pods: Selection,
  namespaces: Selection = {},
): Pick<Draft, 'reach' | 'workloadSelector' | 'namespaceSelector'> {
  const reach: Reach = { home };
  const { test: selectsPod } = pods;
  const { test: selectsNamespace } = namespaces;
  if (selectsPod) reach.selects = ({ podLabels }) => selectsPod(podLabels);
  if (selectsNamespace) reach.covers = ({ labels }) => selectsNamespace(labels);
  return { reach, workloadSelector: pods.selector, namespaceSelector: namespaces.selector };
}
