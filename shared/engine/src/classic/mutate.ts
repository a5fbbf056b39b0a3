import type { MutateSpec } from '@reeve/api';
import { jsonEquals, type JsonObject } from '@reeve/json';
import { after } from '../evaluation/eventually.ts';
import type { Frame } from '../evaluation/frame.ts';
import type { Site } from '../evaluation/site.ts';
import type { Eventually } from '../lookups.ts';
import { compileMutation } from '../patch/mutation.ts';

/** Patches the admitted object. A patch that comes to nothing gives back that very object. */
export function compileMutate(spec: MutateSpec, site: Site): (frame: Frame) => Eventually<JsonObject> {
  const mutate = compileMutation(spec, 'request.object', site);
  return (frame) => {
    const { object } = frame.input;
    return after(mutate(object, frame), (patched) => (jsonEquals(patched, object) ? object : patched));
  };
}
