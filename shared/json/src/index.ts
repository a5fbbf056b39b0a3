export { canonicalJson } from './canonical-json.ts';
export { jsonLength } from './json-length.ts';
export { isJsonObject, jsonEquals, memberAt, ownValue, setOwn, type Json, type JsonObject } from './json-value.ts';
export { mapTexts } from './map-texts.ts';
export { overlay } from './overlay.ts';
