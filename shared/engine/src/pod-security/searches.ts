import type { Json } from '@reeve/json';
import { fieldAt, listAt, textAt, type Holder, type Pod } from './pod.ts';

/** One field that a control objects to. */
export interface Violation {
  /** Such as `spec.containers[0].securityContext.privileged`. */
  field: string;
  container?: Holder['container'];
  /** What it holds, as far as an exclusion's `values` can name it. */
  value?: string | string[];
  isMissing?: true;
}

/** Adds what it finds in a Pod to `found`. */
export type Search = (pod: Pod, found: Violation[]) => void;

/** Looks at a field, which may be absent, and says what is wrong with it. */
export type Inspection = (value: Exclude<Json, null> | undefined) => Pick<Violation, 'value' | 'isMissing'> | undefined;

export const MISSING = { isMissing: true } as const;

function inspecting(holdersOf: (pod: Pod) => readonly Holder[], field: string, inspect: Inspection): Search {
  const path = field.split('.');
  const inContext = path[0] === 'securityContext' ? path.slice(1) : undefined;
  return (pod, found) => {
    for (const holder of holdersOf(pod)) {
      const fault = inspect(inContext ? fieldAt(holder.securityContext, inContext) : fieldAt(holder.fields, path));
      if (fault) found.push({ field: `${holder.path}.${field}`, container: holder.container, ...fault });
    }
  };
}

export function inSpec(field: string, inspect: Inspection): Search {
  return inspecting(({ spec }) => [spec], field, inspect);
}

export function inContainers(field: string, inspect: Inspection): Search {
  return inspecting(({ containers }) => containers, field, inspect);
}

/** For a field of `securityContext` that the Pod and its containers both have. */
export function inSecurityContexts(field: string, inspect: Inspection): Search {
  return inspecting(({ holders }) => holders, `securityContext.${field}`, inspect);
}

/** For a field of `securityContext` that each container must set, unless the Pod sets it to an accepted value. */
export function inheritedOrSet(field: string, accepts: (value: Json | undefined) => boolean): Search {
  const path = ['securityContext', ...field.split('.')];
  const search = inContainers(path.join('.'), (value) => (value === undefined ? MISSING : undefined));
  return (pod, found) => {
    if (!accepts(fieldAt(pod.spec.fields, path))) search(pod, found);
  };
}

/** `inspect` names the field of an item that is at fault. */
export function inItems(
  holdersOf: (pod: Pod) => readonly Holder[],
  list: string,
  inspect: (item: Json) => { field: string; value?: string } | undefined,
): Search {
  const path = list.split('.');
  return (pod, found) => {
    for (const { fields, path: at, container } of holdersOf(pod)) {
      listAt(fields, path).forEach((item, index) => {
        const fault = inspect(item);
        if (fault) found.push({ field: `${at}.${list}[${index}].${fault.field}`, container, value: fault.value });
      });
    }
  };
}

/** Objects to a field that is there, and holds anything but one of `accepted`. */
export function only(...accepted: Json[]): Inspection {
  return (value) => (value === undefined || accepted.includes(value) ? undefined : { value: textAt(value, []) });
}

export function distinctTexts(list: Json[]): string[] {
  return [...new Set(list.map((item) => textAt(item, [])))].sort();
}

/** Objects to the items of a list that are not among `accepted`. */
export function onlyItems(...accepted: Json[]): Inspection {
  return (value) => {
    const others = listAt(value, []).filter((item) => !accepted.includes(item));
    return others.length > 0 ? { value: distinctTexts(others) } : undefined;
  };
}
