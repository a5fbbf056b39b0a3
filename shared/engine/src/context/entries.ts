import type { ContextEntry } from '@reeve/api';
import type { Json } from '@reeve/json';
import type { Evaluator } from '../evaluation/frame.ts';
import type { Site } from '../evaluation/site.ts';
import { layered } from '../variables/presets.ts';
import { compileApiCall } from './api-call.ts';
import { compileConfigMap, compileGlobalReference, compileImageRegistry, compileVariableEntry } from './sources.ts';

/** `undefined` leaves the name without a value. */
export type Loader = Evaluator<Json | undefined>;

const SOURCES = ['variable', 'configMap', 'apiCall', 'globalReference', 'imageRegistry'] as const;
const RESERVED = ['images', 'request', 'serviceAccountName', 'serviceAccountNamespace', 'element', 'elementIndex'];

function compileSource(entry: ContextEntry, site: Site): Loader | undefined {
  const { name, variable, configMap, apiCall, globalReference, imageRegistry } = entry;
  if (variable) return compileVariableEntry(name, variable, site);
  if (configMap) return compileConfigMap(name, configMap, site);
  if (apiCall) return compileApiCall(name, apiCall, site);
  if (globalReference) return compileGlobalReference(name, globalReference, site);
  return imageRegistry && compileImageRegistry(name, imageRegistry, site);
}

/** The loader of one context entry, or nothing when the entry is refused. */
export function compileEntry(entry: ContextEntry, site: Site): Loader | undefined {
  const { name } = entry;
  const reserved = RESERVED.find((word) => name === word || name.startsWith(`${word}.`));
  if (name === '') site.refuse('a name is required for context entries');
  if (reserved) site.refuse(`entry name ${name} is invalid as it conflicts with a pre-defined variable ${reserved}`);
  const [source, ...others] = SOURCES.filter((key) => entry[key] !== undefined);
  const load = source && others.length === 0 ? compileSource(entry, site.at(source)) : undefined;
  if (!source || !load) {
    site.refuse('exactly one of configMap or apiCall or imageRegistry or variable is required for context entries');
    return undefined;
  }
  return (frame) => {
    const { presets } = frame.input;
    if (!presets || source === 'variable') return frame.charge(load(frame));
    // What is fetched lies over what was preset, which alone stands for a source that is skipped.
    return layered(frame.preset(name), presets.skips?.includes(source) ? undefined : frame.charge(load(frame)));
  };
}
