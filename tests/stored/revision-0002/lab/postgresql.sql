SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE public.account (
    id text NOT NULL,
    username text NOT NULL,
    name text NOT NULL,
    password_hash text,
    admin boolean NOT NULL,
    active boolean NOT NULL,
    quota_gb double precision,
    created timestamp without time zone NOT NULL
);
CREATE TABLE public.alembic_version (
    version_num character varying(32) NOT NULL
);
CREATE TABLE public.credential (
    id text NOT NULL,
    account_id text NOT NULL,
    kind text NOT NULL,
    name text NOT NULL,
    secret_hash text NOT NULL,
    created timestamp without time zone NOT NULL,
    expires timestamp without time zone,
    last_used timestamp without time zone,
    parent_id text
);
CREATE TABLE public.file (
    id text NOT NULL,
    project_id text NOT NULL,
    account_id text NOT NULL,
    name text NOT NULL,
    description text NOT NULL,
    origin text NOT NULL,
    size bigint NOT NULL,
    complete boolean NOT NULL,
    sha256 text,
    import_path text,
    import_modified_ns bigint,
    created timestamp without time zone NOT NULL,
    deleted timestamp without time zone,
    deleted_by_id text,
    awaits_custodian boolean DEFAULT false NOT NULL
);
CREATE TABLE public.identity (
    issuer text NOT NULL,
    subject text NOT NULL,
    account_id text NOT NULL,
    label text NOT NULL,
    standing text NOT NULL
);
CREATE TABLE public.installation (
    slot bigint NOT NULL,
    id text NOT NULL
);
CREATE TABLE public.membership (
    project_id text NOT NULL,
    account_id text NOT NULL,
    role text NOT NULL
);
CREATE TABLE public.project (
    id text NOT NULL,
    name text NOT NULL,
    description text NOT NULL,
    personal_of text,
    created timestamp without time zone NOT NULL,
    deleted timestamp without time zone,
    deleted_by_id text,
    payer_id text
);
CREATE TABLE public.run (
    id text NOT NULL,
    project_id text NOT NULL,
    account_id text NOT NULL,
    name text NOT NULL,
    analysis text NOT NULL,
    parameters json NOT NULL,
    input_size bigint NOT NULL,
    created timestamp without time zone NOT NULL,
    deleted timestamp without time zone,
    state text NOT NULL,
    turn bigint NOT NULL,
    memory bigint NOT NULL,
    attempt bigint NOT NULL,
    losses bigint NOT NULL,
    worker_id text,
    lease_until double precision,
    cancel_requested boolean NOT NULL,
    stage text,
    progress double precision,
    started timestamp without time zone,
    finished timestamp without time zone,
    error json,
    summary json,
    notices json NOT NULL,
    sha256 text,
    size bigint NOT NULL,
    peak_memory bigint,
    deleted_by_id text,
    started_by_id text,
    awaits_custodian boolean DEFAULT false NOT NULL
);
CREATE TABLE public.run_input (
    run_id text NOT NULL,
    "position" bigint NOT NULL,
    input text NOT NULL,
    kind text NOT NULL,
    source_id text NOT NULL,
    name text NOT NULL,
    size bigint NOT NULL
);
CREATE TABLE public.worker (
    id text NOT NULL,
    host text NOT NULL,
    pid bigint NOT NULL,
    version text NOT NULL,
    slots bigint NOT NULL,
    memory bigint NOT NULL,
    started timestamp without time zone NOT NULL,
    lease_until double precision NOT NULL,
    obstacle text
);
INSERT INTO public.account VALUES ('account-644b60b97d99e627', 'admin', 'Admin', NULL, true, true, NULL, '2026-12-31 23:08:31.03365');
INSERT INTO public.account VALUES ('account-0c2a97e4e44bd590', 'administrator', 'administrator', NULL, true, true, NULL, '2026-12-31 23:08:31.243146');
INSERT INTO public.account VALUES ('account-c2b0506ade5070a6', 'member', 'Lab member', '$argon2id$v=19$m=65536,t=3,p=4$etAnGqE2hoaNx44ThC24Vw$Njap1bSemXt78ysb7/DpA/7fkmD15+loWUk32mahC6k', false, true, 5, '2026-12-31 23:08:31.335698');
INSERT INTO public.account VALUES ('account-265bc2622878ce8c', 'former', 'former', NULL, false, true, NULL, '2026-12-31 23:08:40.305');
INSERT INTO public.alembic_version VALUES ('0002');
INSERT INTO public.credential VALUES ('key-bd2dd4460279fad4', 'account-644b60b97d99e627', 'sign-in', '', 'c22914c521d91bd01ea4c1203141000d3e332022c62ca1bde197e08dd807357b', '2026-12-31 23:08:31.090835', '2027-01-07 23:08:31.089566', NULL, NULL);
INSERT INTO public.credential VALUES ('key-581f51a983375621', 'account-c2b0506ade5070a6', 'token', 'Scripts', 'e448da99d8fa8a44fe016b53f9f37ff8b677c31231acc11d3df6738ba69a7483', '2026-12-31 23:08:31.340452', NULL, '2026-12-31 23:08:31.429753', NULL);
INSERT INTO public.credential VALUES ('key-7f7c418b7082a1eb', 'account-c2b0506ade5070a6', 'session', '', 'ac8b678533c9c1063464073e422e52596d2b4d029be9236b523866b598214eb3', '2026-12-31 23:08:31.92439', '2027-01-30 23:08:31.923853', NULL, NULL);
INSERT INTO public.credential VALUES ('key-6eedf0b01a286900', 'account-0c2a97e4e44bd590', 'token', 'Scripts', '5bd3191bc1bdb5f9fc06efdac0a3595536eeef6a33b6c31b878c6a712a3093a0', '2026-12-31 23:08:31.253313', NULL, '2026-12-31 23:08:32.046389', NULL);
INSERT INTO public.credential VALUES ('key-9acc0ec42f52a71a', 'account-265bc2622878ce8c', 'token', 'Scripts', '5ca3d4867cc5cda25afb8b4d920a86ca1341c5335c7052d738b419334520ba2d', '2026-12-31 23:08:40.312587', NULL, '2026-12-31 23:08:40.415851', NULL);
INSERT INTO public.credential VALUES ('key-f65e0edddb50fa0c', 'account-265bc2622878ce8c', 'token', 'Made by a token', 'f44b0556367fada9290b070322539ae3a6dc7a6c4292178e4d680209d022285c', '2026-12-31 23:08:40.425346', NULL, NULL, 'key-9acc0ec42f52a71a');
INSERT INTO public.file VALUES ('file-e48abba6890fe0cc', 'project-76dfad9a8754fa7a', 'account-0c2a97e4e44bd590', 'typings.csv', 'Simulated.', 'upload', 849, true, 'a9385548c7bc4fd487cb0a639e3229d1ed88082fc2531d68de5d17064d4f99e0', NULL, NULL, '2026-12-31 23:08:32.310764', NULL, NULL, false);
INSERT INTO public.file VALUES ('file-1e4df1df7ebf06fe', 'project-7ea554f11aa31e7b', 'account-c2b0506ade5070a6', 'notes.txt', '', 'upload', 19, true, '470e14a010fab9962be56f9848a8014ff5260a5ad9798a45e798f0f48a772fbb', NULL, NULL, '2026-12-31 23:08:37.257266', NULL, NULL, false);
INSERT INTO public.file VALUES ('file-c873611d932d5859', 'project-7ea554f11aa31e7b', 'account-c2b0506ade5070a6', 'deleted.txt', '', 'upload', 13, true, '0fef8ec82fa5cb65b3ae3df619350e66cd24c2ae4911204163dcca6c3ab569d9', NULL, NULL, '2026-12-31 23:08:39.99714', '2026-12-31 23:08:40.279873', 'account-c2b0506ade5070a6', false);
INSERT INTO public.file VALUES ('file-d86672bd5fe5e5e2', 'project-76dfad9a8754fa7a', 'account-265bc2622878ce8c', 'left.txt', '', 'upload', 21, true, 'a1c31abe8507d940795c3292999b943e613ba9055a0dff5c790e08945830e7a2', NULL, NULL, '2026-12-31 23:08:40.528121', NULL, NULL, false);
INSERT INTO public.file VALUES ('file-08cd0632df2de6d3', 'project-76dfad9a8754fa7a', 'account-0c2a97e4e44bd590', 'waits.txt', '', 'upload', 16, true, '116bba3f316eab007172ca12262e8d7e5ae767409a949babb9d404c866de515f', NULL, NULL, '2026-12-31 23:08:40.582342', '2026-12-31 23:08:40.623996', 'account-265bc2622878ce8c', true);
INSERT INTO public.identity VALUES ('https://login.invalid', '1', 'account-265bc2622878ce8c', 'f@a.invalid', 'listed');
INSERT INTO public.installation VALUES (1, 'postgresql-05a3430e74bec4f0');
INSERT INTO public.membership VALUES ('project-d9df0c4eba03b077', 'account-644b60b97d99e627', 'owner');
INSERT INTO public.membership VALUES ('project-ab725b12ca53736e', 'account-0c2a97e4e44bd590', 'owner');
INSERT INTO public.membership VALUES ('project-7ea554f11aa31e7b', 'account-c2b0506ade5070a6', 'owner');
INSERT INTO public.membership VALUES ('project-76dfad9a8754fa7a', 'account-0c2a97e4e44bd590', 'owner');
INSERT INTO public.membership VALUES ('project-76dfad9a8754fa7a', 'account-c2b0506ade5070a6', 'viewer');
INSERT INTO public.membership VALUES ('project-d1ee800ce5a605d8', 'account-265bc2622878ce8c', 'owner');
INSERT INTO public.project VALUES ('project-d9df0c4eba03b077', 'Admin''s project', '', 'account-644b60b97d99e627', '2026-12-31 23:08:31.0369', NULL, NULL, 'account-644b60b97d99e627');
INSERT INTO public.project VALUES ('library', 'Library', 'Genomes, annotations, tracks and references that everyone can use.', NULL, '2026-12-31 23:08:31.0771', NULL, NULL, NULL);
INSERT INTO public.project VALUES ('project-ab725b12ca53736e', 'administrator''s project', '', 'account-0c2a97e4e44bd590', '2026-12-31 23:08:31.245313', NULL, NULL, 'account-0c2a97e4e44bd590');
INSERT INTO public.project VALUES ('project-7ea554f11aa31e7b', 'member''s project', '', 'account-c2b0506ade5070a6', '2026-12-31 23:08:31.3369', NULL, NULL, 'account-c2b0506ade5070a6');
INSERT INTO public.project VALUES ('project-d1ee800ce5a605d8', 'former''s project', '', 'account-265bc2622878ce8c', '2026-12-31 23:08:40.306393', NULL, NULL, 'account-265bc2622878ce8c');
INSERT INTO public.project VALUES ('project-76dfad9a8754fa7a', 'HLA étude', 'Two loci.', NULL, '2026-12-31 23:08:32.139991', NULL, NULL, 'account-0c2a97e4e44bd590');
INSERT INTO public.run VALUES ('run-5f8705ca85b5be55', 'project-76dfad9a8754fa7a', 'account-0c2a97e4e44bd590', 'A with B', 'haplotypes', '{"loci": ["A", "B"]}', 849, '2026-12-31 23:08:32.422666', NULL, 'succeeded', 0, 500001698, 1, 0, 'worker-25dfeb0d45941a96', NULL, false, NULL, 1, '2026-12-31 23:08:32.765978', '2026-12-31 23:08:37.112344', NULL, '{"people": 30, "loci": 2, "haplotypes": 4, "log_likelihood": -61.18764372121343, "mode": "exact"}', '[]', '1a6fdec2b7a3428e771a585c72287529fae5b75ff6be5ac748de49382c105e70', 16479, 281051136, NULL, NULL, false);
INSERT INTO public.run VALUES ('run-213ad69c17e44c31', 'project-7ea554f11aa31e7b', 'account-c2b0506ade5070a6', 'notes.txt', 'haplotypes', '{}', 19, '2026-12-31 23:08:37.453517', NULL, 'failed', 0, 351313920, 1, 0, 'worker-25dfeb0d45941a96', NULL, false, NULL, NULL, '2026-12-31 23:08:37.479439', '2026-12-31 23:08:39.816715', '{"type": "about:blank", "title": "Unprocessable Entity", "status": 422, "detail": "notes.txt, line 1: The table has a header but no people. Check the export.", "code": "no-people", "message": "The table has a header but no people.", "hint": "Check the export.", "source": "notes.txt", "line": 1, "field": null, "choices": []}', NULL, '[]', NULL, 0, 214192128, NULL, NULL, false);
INSERT INTO public.run VALUES ('run-b97c3b284927e4cc', 'project-ab725b12ca53736e', 'account-0c2a97e4e44bd590', 'A with B', 'haplotypes', '{"loci": ["A", "B"]}', 849, '2026-12-31 23:08:40.784187', NULL, 'succeeded', 0, 500001698, 1, 0, 'worker-25dfeb0d45941a96', NULL, false, NULL, 1, '2026-12-31 23:08:32.765978', '2026-12-31 23:08:37.112344', NULL, '{"people": 30, "loci": 2, "haplotypes": 4, "log_likelihood": -61.18764372121343, "mode": "exact"}', '[]', '1a6fdec2b7a3428e771a585c72287529fae5b75ff6be5ac748de49382c105e70', 16479, 281051136, NULL, 'account-0c2a97e4e44bd590', false);
INSERT INTO public.run_input VALUES ('run-5f8705ca85b5be55', 0, 'genotypes', 'file', 'file-e48abba6890fe0cc', 'typings.csv', 849);
INSERT INTO public.run_input VALUES ('run-213ad69c17e44c31', 0, 'genotypes', 'file', 'file-1e4df1df7ebf06fe', 'notes.txt', 19);
INSERT INTO public.run_input VALUES ('run-b97c3b284927e4cc', 0, 'genotypes', 'file', 'file-e48abba6890fe0cc', 'typings.csv', 849);
INSERT INTO public.worker VALUES ('worker-25dfeb0d45941a96', 'vm', 4209, '0.3.0', 2, 20218829209, '2026-12-31 23:08:29.361991', 1798758569.376138, NULL);
ALTER TABLE ONLY public.alembic_version
    ADD CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num);
ALTER TABLE ONLY public.account
    ADD CONSTRAINT pk_account PRIMARY KEY (id);
ALTER TABLE ONLY public.credential
    ADD CONSTRAINT pk_credential PRIMARY KEY (id);
ALTER TABLE ONLY public.file
    ADD CONSTRAINT pk_file PRIMARY KEY (id);
ALTER TABLE ONLY public.identity
    ADD CONSTRAINT pk_identity PRIMARY KEY (issuer, subject);
ALTER TABLE ONLY public.installation
    ADD CONSTRAINT pk_installation PRIMARY KEY (slot);
ALTER TABLE ONLY public.membership
    ADD CONSTRAINT pk_membership PRIMARY KEY (project_id, account_id);
ALTER TABLE ONLY public.project
    ADD CONSTRAINT pk_project PRIMARY KEY (id);
ALTER TABLE ONLY public.run
    ADD CONSTRAINT pk_run PRIMARY KEY (id);
ALTER TABLE ONLY public.run_input
    ADD CONSTRAINT pk_run_input PRIMARY KEY (run_id, "position");
ALTER TABLE ONLY public.worker
    ADD CONSTRAINT pk_worker PRIMARY KEY (id);
ALTER TABLE ONLY public.account
    ADD CONSTRAINT uq_account_username UNIQUE (username);
ALTER TABLE ONLY public.credential
    ADD CONSTRAINT uq_credential_secret_hash UNIQUE (secret_hash);
ALTER TABLE ONLY public.project
    ADD CONSTRAINT uq_project_personal_of UNIQUE (personal_of);
CREATE INDEX ix_credential_account_id ON public.credential USING btree (account_id);
CREATE INDEX ix_credential_parent_id ON public.credential USING btree (parent_id);
CREATE INDEX ix_file_account_id ON public.file USING btree (account_id);
CREATE INDEX ix_file_project_id ON public.file USING btree (project_id);
CREATE INDEX ix_file_project_id_size ON public.file USING btree (project_id, size);
CREATE INDEX ix_file_sha256 ON public.file USING btree (sha256);
CREATE INDEX ix_identity_account_id ON public.identity USING btree (account_id);
CREATE INDEX ix_membership_account_id ON public.membership USING btree (account_id);
CREATE INDEX ix_project_payer_id ON public.project USING btree (payer_id);
CREATE INDEX ix_run_account_id ON public.run USING btree (account_id);
CREATE INDEX ix_run_analysis_input_size ON public.run USING btree (analysis, input_size);
CREATE INDEX ix_run_created ON public.run USING btree (created);
CREATE INDEX ix_run_input_source_id ON public.run_input USING btree (source_id);
CREATE INDEX ix_run_project_id ON public.run USING btree (project_id);
CREATE INDEX ix_run_sha256 ON public.run USING btree (sha256);
CREATE INDEX ix_run_state_turn_created ON public.run USING btree (state, turn, created);
CREATE INDEX ix_run_turn ON public.run USING btree (turn);
ALTER TABLE ONLY public.credential
    ADD CONSTRAINT fk_credential_account_id FOREIGN KEY (account_id) REFERENCES public.account(id);
ALTER TABLE ONLY public.credential
    ADD CONSTRAINT fk_credential_parent_id FOREIGN KEY (parent_id) REFERENCES public.credential(id) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.file
    ADD CONSTRAINT fk_file_account_id FOREIGN KEY (account_id) REFERENCES public.account(id);
ALTER TABLE ONLY public.file
    ADD CONSTRAINT fk_file_deleted_by_id FOREIGN KEY (deleted_by_id) REFERENCES public.account(id);
ALTER TABLE ONLY public.file
    ADD CONSTRAINT fk_file_project_id FOREIGN KEY (project_id) REFERENCES public.project(id);
ALTER TABLE ONLY public.identity
    ADD CONSTRAINT fk_identity_account_id FOREIGN KEY (account_id) REFERENCES public.account(id);
ALTER TABLE ONLY public.membership
    ADD CONSTRAINT fk_membership_account_id FOREIGN KEY (account_id) REFERENCES public.account(id);
ALTER TABLE ONLY public.membership
    ADD CONSTRAINT fk_membership_project_id FOREIGN KEY (project_id) REFERENCES public.project(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.project
    ADD CONSTRAINT fk_project_deleted_by_id FOREIGN KEY (deleted_by_id) REFERENCES public.account(id);
ALTER TABLE ONLY public.project
    ADD CONSTRAINT fk_project_payer_id FOREIGN KEY (payer_id) REFERENCES public.account(id);
ALTER TABLE ONLY public.project
    ADD CONSTRAINT fk_project_personal_of FOREIGN KEY (personal_of) REFERENCES public.account(id);
ALTER TABLE ONLY public.run
    ADD CONSTRAINT fk_run_account_id FOREIGN KEY (account_id) REFERENCES public.account(id);
ALTER TABLE ONLY public.run
    ADD CONSTRAINT fk_run_deleted_by_id FOREIGN KEY (deleted_by_id) REFERENCES public.account(id);
ALTER TABLE ONLY public.run_input
    ADD CONSTRAINT fk_run_input_run_id FOREIGN KEY (run_id) REFERENCES public.run(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.run
    ADD CONSTRAINT fk_run_project_id FOREIGN KEY (project_id) REFERENCES public.project(id);
ALTER TABLE ONLY public.run
    ADD CONSTRAINT fk_run_started_by_id FOREIGN KEY (started_by_id) REFERENCES public.account(id);
