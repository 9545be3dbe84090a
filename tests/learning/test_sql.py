from contextlib import closing

import psycopg
import pytest
from django.db import IntegrityError, close_old_connections, connection
from django.forms import model_to_dict

from genes.models import Gene, Tree, Wording
from learning import sql
from learning.models import Project

on_postgres = pytest.mark.skipif(connection.vendor != "postgresql", reason="needs PostgreSQL")


def test_a_row_is_written_and_read_as_the_orm_would(cast):
    gene = Gene.objects.create(project=cast.project, kind="guard", origin="person")
    words = {"sentence": "100% 'quoted' %s", "paths": ["é/*"], "ends_at": gene.created_at}
    written = Wording(project=cast.project, gene=gene, **words)
    assert sql.insert(written)
    for read in Wording.objects.get(), sql.find(Wording, gene_id=gene.pk):
        assert model_to_dict(read) == model_to_dict(written)
    assert Tree.of(cast.project).edition == sql.find(Tree, project_id=cast.project.pk).edition


def test_a_second_row_under_one_key_is_an_error_unless_it_is_expected(cast):
    assert not sql.insert(Project(slug=cast.project.slug), if_new=True)
    with pytest.raises(IntegrityError):
        sql.insert(Project(slug=cast.project.slug))


@pytest.mark.parametrize("others", [[], [2**62], range(10**6, 10**6 + 70_000)])
def test_a_set_of_ids_can_have_any_size(cast, others):
    among = "SELECT id FROM learning_project WHERE id IN %(ids)s"
    assert sql.rows(among, ids=set(others)) == []
    assert sql.rows(among, ids={cast.project.pk, *others}) == [(cast.project.pk,)]


@on_postgres
def test_a_statement_is_prepared_but_none_of_the_orms(cast):
    for _ in range(8):
        sql.rows("SELECT 7 AS ours")
        Project.objects.count()
    prepared = str(sql.rows("SELECT statement FROM pg_prepared_statements"))
    assert ("AS ours" in prepared, "COUNT(*)" in prepared) == (True, False)


@on_postgres
def test_the_next_request_replaces_a_connection_that_the_server_closed(cast):
    [(pid,)] = sql.rows("SELECT pg_backend_pid()")
    with closing(psycopg.connect(**connection.get_connection_params())) as other:
        other.execute("SELECT pg_terminate_backend(%s, 5000)", [pid])
    close_old_connections()
    assert sql.rows("SELECT pg_backend_pid()") != [(pid,)]
