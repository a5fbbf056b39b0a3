export { Installation, type InstallationOptions, type NatsAccess } from './installation.ts';
