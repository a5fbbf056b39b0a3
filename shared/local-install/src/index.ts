export { admitToConsole, FIELD_MANAGER, install, isAllowed, waitUntil, webhookService } from './install.ts';
export { awaitRoles } from './roles.ts';
export { NATS_USERS, SERVER_PROGRAMS, startServices, type Fleet, type ServiceUrls } from './services.ts';
