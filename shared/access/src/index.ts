export { Installation, type InstallationOptions, type NatsAccess } from './installation.ts';
export { NoReadyPodError } from './ready-pod.ts';
