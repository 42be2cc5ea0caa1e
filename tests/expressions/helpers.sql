-- The rules by which expressions differ from PostgreSQL on purpose, in its own terms.

CREATE FUNCTION divide(a numeric, b numeric, places int) RETURNS numeric LANGUAGE sql
RETURN round(round(a, places + 400) / b, places);

-- A CAST never rounds.
CREATE FUNCTION exactly(before anyelement, after anyelement) RETURNS anyelement
LANGUAGE plpgsql STRICT AS $$
BEGIN
    IF before <> after THEN
        RAISE data_exception;
    END IF;
    RETURN after;
END $$;

-- The outcome on each of some rows. An error in the query itself is not caught.
CREATE FUNCTION outcomes(expression text, chosen int[]) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
    number int;
    result text;
    results jsonb := '[]';
BEGIN
    EXECUTE format('PREPARE query(int) AS SELECT (%s)::text FROM sample WHERE n = $1', expression);
    FOREACH number IN ARRAY chosen LOOP
        BEGIN
            EXECUTE format('EXECUTE query(%s)', number) INTO STRICT result;
            results := results || jsonb_build_array(result);
        EXCEPTION WHEN data_exception THEN
            results := results || jsonb_build_object('error', SQLERRM);
        END;
    END LOOP;
    DEALLOCATE query;
    RETURN results;
END $$;
