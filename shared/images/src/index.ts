export { clusterImages, secretsIn } from './cluster-images.ts';
export { openImages, type Images, type ImageSources } from './images.ts';
export { registrySettings, type RegistrySettings } from './settings.ts';
