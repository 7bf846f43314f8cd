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
    last_used timestamp without time zone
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
    deleted timestamp without time zone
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
    deleted timestamp without time zone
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
    peak_memory bigint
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
    lease_until double precision NOT NULL
);
INSERT INTO public.account VALUES ('account-46412f2b53c4543d', 'admin', 'Admin', NULL, true, true, NULL, '2026-12-31 15:06:26.389233');
INSERT INTO public.account VALUES ('account-50826d1fa07b6d82', 'administrator', 'administrator', NULL, true, true, NULL, '2026-12-31 15:06:26.491304');
INSERT INTO public.account VALUES ('account-39dd709ab62aa17a', 'member', 'Lab member', '$argon2id$v=19$m=65536,t=3,p=4$2atyKf5Myfhlbk3HvGls/w$aqi/aJZ2zEiIDuqZTNmV/bcHmsu1PtJnodD1fcPJT0o', false, true, 5, '2026-12-31 15:06:26.562207');
INSERT INTO public.alembic_version VALUES ('0001');
INSERT INTO public.credential VALUES ('key-1cb4409854604130', 'account-46412f2b53c4543d', 'sign-in', '', 'ef3f7505cfe913d04a4996a1b1776867819fa4a239134a6b017ae0fb57645f70', '2026-12-31 15:06:26.409268', '2027-01-07 15:06:26.40801', NULL);
INSERT INTO public.credential VALUES ('key-40f694ecbb1a8c6c', 'account-39dd709ab62aa17a', 'token', 'Scripts', '11b51ebfda3847b2c872c24ec29736b27dbaa4a3b4d3163b395e8684cc01e604', '2026-12-31 15:06:26.565447', NULL, '2026-12-31 15:06:26.608743');
INSERT INTO public.credential VALUES ('key-2e8c25994cafa7d6', 'account-39dd709ab62aa17a', 'session', '', '2d2bb6b4427d07d51ea4cfcf9bd96969fc4af45d8bb7cf97ed6f3b83185e4246', '2026-12-31 15:06:26.826075', '2027-01-30 15:06:26.825638', NULL);
INSERT INTO public.credential VALUES ('key-03b6bc4a845d073f', 'account-50826d1fa07b6d82', 'token', 'Scripts', '80b3c28f5aa9e0aec1aa86d522c73c1ed509be2285ad2334f9e5c77cefdec5d6', '2026-12-31 15:06:26.501756', NULL, '2026-12-31 15:06:26.850972');
INSERT INTO public.file VALUES ('file-777c955ff0af0adf', 'project-e44ae4bc95b35b69', 'account-50826d1fa07b6d82', 'typings.csv', 'Simulated.', 'upload', 849, true, 'a9385548c7bc4fd487cb0a639e3229d1ed88082fc2531d68de5d17064d4f99e0', NULL, NULL, '2026-12-31 15:06:26.901083', NULL);
INSERT INTO public.file VALUES ('file-42a5586f7a614975', 'project-a94a4444becb93c2', 'account-39dd709ab62aa17a', 'notes.txt', '', 'upload', 19, true, '470e14a010fab9962be56f9848a8014ff5260a5ad9798a45e798f0f48a772fbb', NULL, NULL, '2026-12-31 15:06:29.233342', NULL);
INSERT INTO public.file VALUES ('file-f0f15218883ca885', 'project-a94a4444becb93c2', 'account-39dd709ab62aa17a', 'deleted.txt', '', 'upload', 13, true, '0fef8ec82fa5cb65b3ae3df619350e66cd24c2ae4911204163dcca6c3ab569d9', NULL, NULL, '2026-12-31 15:06:31.371095', '2026-12-31 15:06:31.388093');
INSERT INTO public.membership VALUES ('project-ad4351739b3c32bb', 'account-46412f2b53c4543d', 'owner');
INSERT INTO public.membership VALUES ('project-74dae652a0043128', 'account-50826d1fa07b6d82', 'owner');
INSERT INTO public.membership VALUES ('project-a94a4444becb93c2', 'account-39dd709ab62aa17a', 'owner');
INSERT INTO public.membership VALUES ('project-e44ae4bc95b35b69', 'account-50826d1fa07b6d82', 'owner');
INSERT INTO public.membership VALUES ('project-e44ae4bc95b35b69', 'account-39dd709ab62aa17a', 'viewer');
INSERT INTO public.project VALUES ('project-ad4351739b3c32bb', 'Admin''s project', '', 'account-46412f2b53c4543d', '2026-12-31 15:06:26.394316', NULL);
INSERT INTO public.project VALUES ('library', 'Library', 'Genomes, annotations, tracks and references that everyone can use.', NULL, '2026-12-31 15:06:26.402284', NULL);
INSERT INTO public.project VALUES ('project-74dae652a0043128', 'administrator''s project', '', 'account-50826d1fa07b6d82', '2026-12-31 15:06:26.49454', NULL);
INSERT INTO public.project VALUES ('project-a94a4444becb93c2', 'member''s project', '', 'account-39dd709ab62aa17a', '2026-12-31 15:06:26.5634', NULL);
INSERT INTO public.project VALUES ('project-e44ae4bc95b35b69', 'HLA étude', 'Two loci.', NULL, '2026-12-31 15:06:26.865909', NULL);
INSERT INTO public.run VALUES ('run-174b42e9970c7d48', 'project-e44ae4bc95b35b69', 'account-50826d1fa07b6d82', 'A with B', 'haplotypes', '{"loci": ["A", "B"]}', 849, '2026-12-31 15:06:26.945553', NULL, 'succeeded', 0, 500001698, 1, 0, 'worker-673d9d797e09a2fc', NULL, false, NULL, 1, '2026-12-31 15:06:27.138282', '2026-12-31 15:06:29.107909', NULL, '{"people": 30, "loci": 2, "haplotypes": 4, "log_likelihood": -61.18764372121343, "mode": "exact"}', '[]', '0dbb1090d098ce51743efa546c9bf01b8e9d187d01045211ce45367389a9f056', 16421, 283492352);
INSERT INTO public.run VALUES ('run-c4ce46b546c92d3f', 'project-a94a4444becb93c2', 'account-39dd709ab62aa17a', 'notes.txt', 'haplotypes', '{}', 19, '2026-12-31 15:06:29.258935', NULL, 'failed', 0, 354365440, 1, 0, 'worker-673d9d797e09a2fc', NULL, false, NULL, NULL, '2026-12-31 15:06:29.274399', '2026-12-31 15:06:31.270725', '{"type": "about:blank", "title": "Unprocessable Entity", "status": 422, "detail": "notes.txt, line 1: The table has a header but no people. Check the export.", "code": "no-people", "message": "The table has a header but no people.", "hint": "Check the export.", "source": "notes.txt", "line": 1, "field": null, "choices": []}', NULL, '[]', NULL, 0, 220876800);
INSERT INTO public.run_input VALUES ('run-174b42e9970c7d48', 0, 'genotypes', 'file', 'file-777c955ff0af0adf', 'typings.csv', 849);
INSERT INTO public.run_input VALUES ('run-c4ce46b546c92d3f', 0, 'genotypes', 'file', 'file-42a5586f7a614975', 'notes.txt', 19);
INSERT INTO public.worker VALUES ('worker-673d9d797e09a2fc', 'vm', 25229, '0.1.0', 2, 20218825932, '2026-12-31 15:06:26.132495', 1798729646.158017);
ALTER TABLE ONLY public.alembic_version
    ADD CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num);
ALTER TABLE ONLY public.account
    ADD CONSTRAINT pk_account PRIMARY KEY (id);
ALTER TABLE ONLY public.credential
    ADD CONSTRAINT pk_credential PRIMARY KEY (id);
ALTER TABLE ONLY public.file
    ADD CONSTRAINT pk_file PRIMARY KEY (id);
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
CREATE INDEX ix_file_account_id ON public.file USING btree (account_id);
CREATE INDEX ix_file_project_id ON public.file USING btree (project_id);
CREATE INDEX ix_file_sha256 ON public.file USING btree (sha256);
CREATE INDEX ix_membership_account_id ON public.membership USING btree (account_id);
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
ALTER TABLE ONLY public.file
    ADD CONSTRAINT fk_file_account_id FOREIGN KEY (account_id) REFERENCES public.account(id);
ALTER TABLE ONLY public.file
    ADD CONSTRAINT fk_file_project_id FOREIGN KEY (project_id) REFERENCES public.project(id);
ALTER TABLE ONLY public.membership
    ADD CONSTRAINT fk_membership_account_id FOREIGN KEY (account_id) REFERENCES public.account(id);
ALTER TABLE ONLY public.membership
    ADD CONSTRAINT fk_membership_project_id FOREIGN KEY (project_id) REFERENCES public.project(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.project
    ADD CONSTRAINT fk_project_personal_of FOREIGN KEY (personal_of) REFERENCES public.account(id);
ALTER TABLE ONLY public.run
    ADD CONSTRAINT fk_run_account_id FOREIGN KEY (account_id) REFERENCES public.account(id);
ALTER TABLE ONLY public.run_input
    ADD CONSTRAINT fk_run_input_run_id FOREIGN KEY (run_id) REFERENCES public.run(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.run
    ADD CONSTRAINT fk_run_project_id FOREIGN KEY (project_id) REFERENCES public.project(id);
