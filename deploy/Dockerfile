# Build from the project's root: docker build -f deploy/Dockerfile -t localhost/reeve:0.1.0 .
ARG NODE_IMAGE=node:24-slim

# The bundles hold no native code, so one build on the builder's own platform serves every target.
FROM --platform=$BUILDPLATFORM ${NODE_IMAGE} AS build
WORKDIR /src
COPY . .
RUN npm ci --include=dev --ignore-scripts && npm run build

FROM ${NODE_IMAGE}
# package.json tells Node that the bundles are ES modules.
COPY --from=build /src/package.json /app/package.json
COPY --from=build /src/dist /app/dist
# By number, so that the kubelet can check runAsNonRoot.
USER 1000:1000
ENTRYPOINT ["node", "/app/dist/reeve.js"]
CMD ["--help"]
