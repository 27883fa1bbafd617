package main

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"
)

const (
	workflowSteps    = 3
	workflowPatience = 60 * time.Second
)

// A starter says how one system is asked to run a workflow once for an id, and to wait for its end.
type starter struct {
	method string
	path   string // With ID for the run's.
	keyed  bool   // Whether the id is an Idempotency-Key instead.
}

func quipuFlow(chosen options, _ []byte) (round, error) {
	return starter{method: "PUT", path: "/v1/flows/bench/runs/ID?wait=30s"}.round(chosen)
}

func restateWorkflow(chosen options, _ []byte) (round, error) {
	return starter{method: "POST", path: "/workflow/ID/run"}.round(chosen)
}

func restateService(chosen options, _ []byte) (round, error) {
	return starter{method: "POST", path: "/service/run", keyed: true}.round(chosen)
}

// The workflow's input is the size of a step's result, and its own result counts them all.
func (how starter) round(chosen options) (round, error) {
	if chosen.pipeline != 1 {
		return nil, fmt.Errorf("a workflow has no -pipeline")
	}
	transport := &http.Transport{MaxIdleConnsPerHost: chosen.connections, DisableCompression: true}
	client := &http.Client{Transport: transport, Timeout: workflowPatience}
	result := fmt.Appendf(nil, `"%d bytes in steps"`, workflowSteps*chosen.size)
	return func(ctx context.Context) error {
		id := rand.Text()
		url := "http://" + chosen.address + strings.Replace(how.path, "ID", id, 1)
		input := strings.NewReader(strconv.Itoa(chosen.size))
		request, err := http.NewRequestWithContext(ctx, how.method, url, input)
		if err != nil {
			return err
		}
		request.Header.Set("Content-Type", "application/json")
		if how.keyed {
			request.Header.Set("Idempotency-Key", id)
		}
		return expectResult(client, request, result)
	}, nil
}

func expectResult(client *http.Client, request *http.Request, result []byte) error {
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err == nil && !bytes.Contains(answer, result) {
		return fmt.Errorf("%s lacks the result %s: %.300s", response.Status, result, answer)
	}
	return err
}
