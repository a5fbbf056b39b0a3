import { isJsonObject, memberAt, type Json, type JsonObject } from '@reeve/json';

// A manifest can have any shape, so a field of the wrong type reads as an empty one.

export function objectAt(value: Json | undefined, ...names: string[]): JsonObject {
  const found = memberAt(value, ...names);
  return isJsonObject(found) ? found : {};
}

export function listAt(value: Json | undefined, ...names: string[]): Json[] {
  const found = memberAt(value, ...names);
  return Array.isArray(found) ? found : [];
}

export const objectsAt = (value: Json | undefined, ...names: string[]): JsonObject[] =>
  listAt(value, ...names).filter(isJsonObject);

export function textAt(value: Json | undefined, ...names: string[]): string {
  const found = memberAt(value, ...names);
  return typeof found === 'string' ? found : '';
}

export function numberAt(value: Json | undefined, ...names: string[]): number | undefined {
  const found = memberAt(value, ...names);
  return typeof found === 'number' ? found : undefined;
}

/** The object at that place, made if there is none. */
export function madeAt(object: JsonObject, ...names: string[]): JsonObject {
  return names.reduce((outer, name) => (outer[name] = objectAt(outer, name)), object);
}

/** No kind allows any other name, and it could not stand in a request's path. */
export const canBeName = (name: string): boolean => !/^\.{0,2}$|[/%]/.test(name);

export const pointerOf = (names: readonly (string | number)[]): string =>
  names.map((name) => `/${String(name).replaceAll('~', '~0').replaceAll('/', '~1')}`).join('');

/** The containers that a new Pod can have, each with its place in the Pod. */
export function containersOf(spec: Json | undefined): { container: JsonObject; path: string; isInit: boolean }[] {
  return ['containers', 'initContainers'].flatMap((list) =>
    objectsAt(spec, list).map((container, index) => ({
      container,
      path: pointerOf(['spec', list, index]),
      isInit: list === 'initContainers',
    })),
  );
}
