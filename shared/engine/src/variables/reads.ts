import { compileWildcard } from '@reeve/wildcard';
import type { FieldPath, Matcher, RuleReads } from '../rule.ts';
import { imageFields } from './images.ts';

type Trigger = Pick<Matcher, 'kinds' | 'operations'>;

function requestReads([field, ...rest]: FieldPath, { kinds, operations }: Trigger): Partial<RuleReads> {
  switch (field) {
    case undefined:
      return { object: [[]], request: [[]] };
    case 'object':
      return { object: [rest] };
    case 'name':
    case 'namespace':
      return {};
    case 'kind':
      return { object: kinds.some(({ subresource }) => subresource !== '') ? [['apiVersion'], ['kind']] : [] };
    case 'oldObject':
      // On DELETE it is the input's object, and only the operation tells that.
      if (!operations.includes('DELETE')) return { request: [[field, ...rest]] };
      return { object: [rest], request: operations.length > 1 ? [['operation'], [field, ...rest]] : [['operation']] };
    default:
      return { request: [[field, ...rest]] };
  }
}

function variableReads([name, ...rest]: FieldPath, trigger: Trigger): Partial<RuleReads> {
  switch (name) {
    case undefined:
    case 'request':
      return requestReads(rest, trigger);
    case 'images':
      return { object: imageFields((kind) => trigger.kinds.some((selector) => compileWildcard(selector.kind)(kind))) };
    case 'serviceAccountName':
    case 'serviceAccountNamespace':
      return { request: [['userInfo']] };
    default:
      return {};
  }
}

const TRIGGER_VARIABLES = [undefined, 'request', 'images', 'serviceAccountName', 'serviceAccountNamespace'];

/** Whether none of these reads tells one trigger from another, even by its name. */
export function ignoresTrigger(paths: Iterable<FieldPath>): boolean {
  return [...paths].every(([name]) => !TRIGGER_VARIABLES.includes(name));
}

/** Drops each path that lies within another. */
function outermost(paths: FieldPath[]): FieldPath[] {
  const kept: FieldPath[] = [];
  for (const path of paths.sort((left, right) => left.length - right.length)) {
    if (!kept.some((outer) => outer.every((name, i) => name === path[i]))) kept.push(path);
  }
  return kept;
}

/** Translates reads of the built-in variables into the parts of the input that those are made from. */
export function inputReads(paths: Iterable<FieldPath>, trigger: Trigger): RuleReads {
  const reads = [...paths].map((path) => variableReads(path, trigger));
  return {
    object: outermost(reads.flatMap(({ object = [] }) => object)),
    request: outermost(reads.flatMap(({ request = [] }) => request)),
  };
}
