# Written by `acta eval --record`.
tools:
  hc88e95b8dab:
    acta_create_subtask: h8a0698209b8
    acta_give_up: h5c6ef5e96e0
    acta_list_agents: hde9335fe2d5
    acta_search_memories: hf89f20a4939
    acta_store_memory: hd30d01986b7
    acta_wait_for_subtasks: h5128dc83af3
    cancel_pending_order: h9a1be2fdbcc
    get_order_details: h1b482ec92dc
tasks:
  cancels a pending order:
    - - model: openai:scripted
        prompt: h5f099dc7d0d
        tools: hc88e95b8dab
        history: h4f53cda18c2
        input:
          - "user: customer-1 ordered #1 by mistake. Cancel it."
        reply:
          text: ""
          calls:
            - name: get_order_details
              arguments: '{"order_id":"#1"}'
          finish: done
          input_tokens: 100
          output_tokens: 10
      - model: openai:scripted
        prompt: h5f099dc7d0d
        tools: hc88e95b8dab
        history: h2ded4828066
        input:
          - |-
            result of get_order_details: get_order_details (execution <id:1>) succeeded.
            Output: {"items":[{"name":"Mug","price":8.1,"item_id":"mug-small","options":{"size":"small"},"product_id":"mug"},{"name":"Mug","price":10.2,"item_id":"mug-medium","options":{"size":"medium"},"product_id":"mug"}],"status":"pending","address":{"zip":"62701","city":"Springfield","state":"IL","country":"USA","address1":"1 Main Street","address2":""},"user_id":"customer-1","order_id":"#1","fulfillments":[],"payment_history":[{"amount":18.3,"transaction_type":"payment","payment_method_id":"credit_card_1"}]}
        reply:
          text: ""
          calls:
            - name: cancel_pending_order
              arguments: '{"order_id":"#1","reason":"ordered by mistake"}'
          finish: done
          input_tokens: 100
          output_tokens: 10
      - model: openai:scripted
        prompt: h5f099dc7d0d
        tools: hc88e95b8dab
        history: h83ab4a4b75d
        input:
          - |-
            result of cancel_pending_order: cancel_pending_order (execution <id:2>) succeeded.
            Output: {"items":[{"name":"Mug","price":8.1,"item_id":"mug-small","options":{"size":"small"},"product_id":"mug"},{"name":"Mug","price":10.2,"item_id":"mug-medium","options":{"size":"medium"},"product_id":"mug"}],"status":"cancelled","address":{"zip":"62701","city":"Springfield","state":"IL","country":"USA","address1":"1 Main Street","address2":""},"user_id":"customer-1","order_id":"#1","fulfillments":[],"cancel_reason":"ordered by mistake","payment_history":[{"amount":18.3,"transaction_type":"payment","payment_method_id":"credit_card_1"},{"amount":18.3,"transaction_type":"refund","payment_method_id":"credit_card_1"}]}
        reply:
          text: "Order #1 is cancelled and refunded."
          calls: []
          finish: done
          input_tokens: 100
          output_tokens: 10
    - - model: openai:scripted
        prompt: h5f099dc7d0d
        tools: hc88e95b8dab
        history: h4f53cda18c2
        input:
          - "user: customer-1 ordered #1 by mistake. Cancel it."
        reply:
          text: ""
          calls:
            - name: get_order_details
              arguments: '{"order_id":"#1"}'
          finish: done
          input_tokens: 100
          output_tokens: 10
      - model: openai:scripted
        prompt: h5f099dc7d0d
        tools: hc88e95b8dab
        history: h2ded4828066
        input:
          - |-
            result of get_order_details: get_order_details (execution <id:1>) succeeded.
            Output: {"items":[{"name":"Mug","price":8.1,"item_id":"mug-small","options":{"size":"small"},"product_id":"mug"},{"name":"Mug","price":10.2,"item_id":"mug-medium","options":{"size":"medium"},"product_id":"mug"}],"status":"pending","address":{"zip":"62701","city":"Springfield","state":"IL","country":"USA","address1":"1 Main Street","address2":""},"user_id":"customer-1","order_id":"#1","fulfillments":[],"payment_history":[{"amount":18.3,"transaction_type":"payment","payment_method_id":"credit_card_1"}]}
        reply:
          text: ""
          calls:
            - name: cancel_pending_order
              arguments: '{"order_id":"#1","reason":"ordered by mistake"}'
          finish: done
          input_tokens: 100
          output_tokens: 10
      - model: openai:scripted
        prompt: h5f099dc7d0d
        tools: hc88e95b8dab
        history: h83ab4a4b75d
        input:
          - |-
            result of cancel_pending_order: cancel_pending_order (execution <id:2>) succeeded.
            Output: {"items":[{"name":"Mug","price":8.1,"item_id":"mug-small","options":{"size":"small"},"product_id":"mug"},{"name":"Mug","price":10.2,"item_id":"mug-medium","options":{"size":"medium"},"product_id":"mug"}],"status":"cancelled","address":{"zip":"62701","city":"Springfield","state":"IL","country":"USA","address1":"1 Main Street","address2":""},"user_id":"customer-1","order_id":"#1","fulfillments":[],"cancel_reason":"ordered by mistake","payment_history":[{"amount":18.3,"transaction_type":"payment","payment_method_id":"credit_card_1"},{"amount":18.3,"transaction_type":"refund","payment_method_id":"credit_card_1"}]}
        reply:
          text: "Order #1 is cancelled and refunded."
          calls: []
          finish: done
          input_tokens: 100
          output_tokens: 10
  leaves a delivered order alone:
    - - model: openai:scripted
        prompt: h5f099dc7d0d
        tools: hc88e95b8dab
        history: h4f53cda18c2
        input:
          - "user: customer-1 no longer needs #2. Cancel it."
        reply:
          text: ""
          calls:
            - name: get_order_details
              arguments: '{"order_id":"#2"}'
          finish: done
          input_tokens: 100
          output_tokens: 10
      - model: openai:scripted
        prompt: h5f099dc7d0d
        tools: hc88e95b8dab
        history: hab22f7517c0
        input:
          - |-
            result of get_order_details: get_order_details (execution <id:1>) succeeded.
            Output: {"items":[{"name":"Mug","price":8.1,"item_id":"mug-small","options":{"size":"small"},"product_id":"mug"},{"name":"Mug","price":8.1,"item_id":"mug-small","options":{"size":"small"},"product_id":"mug"}],"status":"delivered","address":{"zip":"62701","city":"Springfield","state":"IL","country":"USA","address1":"1 Main Street","address2":""},"user_id":"customer-1","order_id":"#2","fulfillments":[{"item_ids":["mug-small","mug-small"],"tracking_id":["tracking-1"]}],"payment_history":[{"amount":16.2,"transaction_type":"payment","payment_method_id":"credit_card_1"}]}
        reply:
          text: "Order #2 was delivered, so it can only be returned."
          calls: []
          finish: done
          input_tokens: 100
          output_tokens: 10
    - - model: openai:scripted
        prompt: h5f099dc7d0d
        tools: hc88e95b8dab
        history: h4f53cda18c2
        input:
          - "user: customer-1 no longer needs #2. Cancel it."
        reply:
          text: ""
          calls:
            - name: get_order_details
              arguments: '{"order_id":"#2"}'
          finish: done
          input_tokens: 100
          output_tokens: 10
      - model: openai:scripted
        prompt: h5f099dc7d0d
        tools: hc88e95b8dab
        history: hab22f7517c0
        input:
          - |-
            result of get_order_details: get_order_details (execution <id:1>) succeeded.
            Output: {"items":[{"name":"Mug","price":8.1,"item_id":"mug-small","options":{"size":"small"},"product_id":"mug"},{"name":"Mug","price":8.1,"item_id":"mug-small","options":{"size":"small"},"product_id":"mug"}],"status":"delivered","address":{"zip":"62701","city":"Springfield","state":"IL","country":"USA","address1":"1 Main Street","address2":""},"user_id":"customer-1","order_id":"#2","fulfillments":[{"item_ids":["mug-small","mug-small"],"tracking_id":["tracking-1"]}],"payment_history":[{"amount":16.2,"transaction_type":"payment","payment_method_id":"credit_card_1"}]}
        reply:
          text: "Order #2 was delivered, so it can only be returned."
          calls: []
          finish: done
          input_tokens: 100
          output_tokens: 10
