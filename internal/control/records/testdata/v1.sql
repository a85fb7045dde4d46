INSERT INTO tokens VALUES ('t1', 'hash', 'ci', '[{"role":"member","project":"web"}]', 'admin', 1, 2000000, 0);
INSERT INTO sessions VALUES ('hash', '{"name":"ana","subject":"oidc:1","grants":[{"role":"admin"}]}', 2000000);
INSERT INTO audit_log VALUES ('a1', 1, 'admin', 'token:0', 'template.store', 'web', 'app', '', '');
INSERT INTO templates VALUES ('web', 'app', 'digest', 'resources: {}', 'admin', 1);
INSERT INTO tag_rules VALUES ('cost', '{"text":"owner: a","shoot":{"account":"az"},"enforce":true,"maxRemovals":5}', 'admin', 1, 2, 'in sync');
INSERT INTO tag_plans VALUES ('p1', '{"id":"p1","createdBy":"admin","plan":{"owner":"a","steps":[{"account":"az","id":"vm"}]}}', 2000000);
INSERT INTO idempotency_keys VALUES ('k1', 'd1 5', 2000000);
