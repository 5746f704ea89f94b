FROM node:26-slim AS build
WORKDIR /app
COPY package.json package-lock.json .npmrc ./
RUN npm ci --ignore-scripts
COPY . .
RUN npm run build && npm prune --omit=dev --ignore-scripts

FROM node:26-slim
ENV NODE_ENV=production HOST=0.0.0.0 PORT=3000
WORKDIR /app
COPY --from=build /app/package.json /app/LICENSE ./
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/bin bin
COPY --from=build /app/dist dist
COPY --from=build /app/migrations migrations
# Holds the SQL functions that `acta migrate` applies.
COPY --from=build /app/src src
# COPY keeps the checkout's modes, which a strict umask closes to the user below.
RUN chmod -R a+rX package.json LICENSE bin migrations src && chmod a+x bin/acta.js && ln -s /app/bin/acta.js /usr/local/bin/acta
USER node
EXPOSE 3000
CMD ["acta", "api"]
